local samples = require("samples")
local t = require("harness")

-- Stands in for pi: it records where it ran, and with what.
local bin = vim.env.HOME .. "/bin"
vim.fn.mkdir(bin, "p")
vim.fn.writefile({ "#!/bin/sh", 'printf "%s\\n" "$@" >resumed.tmp && mv resumed.tmp resumed' }, bin .. "/pi")
vim.fn.setfperm(bin .. "/pi", "rwx------")

local function with_pi()
  vim.env.PATH = bin .. ":/usr/bin:/bin"
end

local function full_transcript()
  local turn, path = samples.transcript()
  for _, tokens in ipairs({ 30000, 60000, 90000, 120000 }) do
    turn(tokens)
  end
  return path, turn
end

local function assert_resumed_a_fork(original)
  t.await("pi to run", function()
    return vim.uv.fs_stat("resumed")
  end)
  local flag, session = unpack(vim.fn.readfile("resumed"))
  t.equal(flag, "--session")
  local folder = vim.fs.dirname(original)
  local fork = vim.fs.find(function(name)
    return (folder .. "/" .. name):find(session, 1, true) ~= nil
  end, { path = folder })[1]
  assert(fork and fork ~= original, session)
  local text = table.concat(vim.fn.readfile(fork))
  t.contains(text, "Primary Request and Intent")
  return text
end

t.test("compacting a followed agent leads to its fork in a terminal", function()
  with_pi()
  local path = full_transcript()
  local original = vim.fn.readfile(path)
  vim.cmd("Compaction compact")
  t.contains(t.pick("terminal").text, "Quit the old pi first")
  assert_resumed_a_fork(path)
  t.equal(vim.bo.buftype, "terminal")
  t.equal(vim.fn.readfile(path), original)
end)

t.test("what the agent said while the offer stood is in the fork that is resumed", function()
  with_pi()
  local path, turn = full_transcript()
  vim.cmd("Compaction compact")
  local offer = t.prompt()
  turn(130000, "One late wish")
  offer.answer(offer.items[1])
  t.contains(assert_resumed_a_fork(path), "One late wish")
end)

t.test("instructions are not dropped in silence while a fork waits", function()
  full_transcript()
  t.request("compaction/run")
  t.usage(function(usage)
    return usage.pendingFork
  end)
  vim.cmd("Compaction compact Dwell on the lexer")
  t.message("^A fork is already waiting")
  t.equal(t.prompts, {})
end)

t.test("undoing the later of two compactions gives the size of the fork that remains", function()
  full_transcript()
  local first = t.request("compaction/run", { keepRecentTokens = 50000 })
  t.equal(t.request("compaction/microcompact", { ageSecs = 0 }).status, "compacted")
  vim.cmd("Compaction undo")
  t.equal(t.message("^Undone: the fork").text:gsub("%D", ""), tostring(first.tokensAfter))
end)

t.test("the copied command runs in a shell, whatever the folder is called", function()
  with_pi()
  t.enter_new_folder("it's $(touch injected) a & b")
  local path = full_transcript()
  vim.cmd("Compaction compact")
  t.pick("Copy")
  t.message("the command")
  vim.system({ "sh", "-c", vim.fn.getreg('"') }, { cwd = vim.env.HOME }):wait()
  assert_resumed_a_fork(path)
  t.equal(vim.uv.fs_stat(vim.env.HOME .. "/injected"), nil)
end)

t.test("a fork shows on the meter, is offered again, and is discarded by undo", function()
  full_transcript()
  vim.cmd("Compaction resume")
  t.message("no fork yet")
  vim.cmd("Compaction compact")
  t.prompt().answer(nil)
  t.await("the fork on the meter", function()
    return t.meter():find("~60%% → %d+%%$")
  end)
  for _, command in ipairs({ "resume", "compact" }) do
    vim.cmd("Compaction " .. command)
    t.prompt().answer(nil)
  end
  vim.cmd("Compaction undo")
  t.message("fork is discarded")
  t.usage(function(usage)
    return not usage.pendingFork
  end)
end)

t.test("an applied preview leads to the fork too, and a missing agent is named", function()
  full_transcript()
  vim.cmd("Compaction preview")
  t.buffer_text("preview.md")
  vim.cmd("write")
  vim.env.PATH = vim.fn.getcwd()
  t.pick("terminal")
  t.message("^pi is not on Neovim's PATH")
end)

t.test("a transcript elsewhere can be followed by its path", function()
  local path = full_transcript()
  t.enter_new_folder()
  vim.uv.fs_copyfile(path, "old session.jsonl")
  vim.cmd("Compaction follow " .. vim.fn.getcompletion("Compaction follow old", "cmdline")[1])
  t.message("^Following")
  t.equal(t.usage().usedTokens, 120000)
  vim.cmd("Compaction follow absent.jsonl")
  t.equal(t.message("absent.jsonl").level, vim.log.levels.ERROR)
end)
