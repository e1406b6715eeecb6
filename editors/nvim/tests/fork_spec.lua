local samples = require("samples")
local t = require("harness")

-- Stands in for an agent: it records its arguments, and then waits as an agent does.
local bin = vim.env.HOME .. "/stand-ins"
vim.fn.mkdir(bin, "p")
for _, name in ipairs({ "pi", "claude" }) do
  local script =
    { "#!/bin/sh", 'echo "$*" >>started', 'echo "agent is up $#"', "while [ -t 0 ] && read -r line; do :; done" }
  vim.fn.writefile(script, bin .. "/" .. name)
  vim.fn.setfperm(bin .. "/" .. name, "rwx------")
end

local function with_agents()
  vim.env.PATH = bin .. ":/usr/bin:/bin"
end

local function full_transcript()
  local turn, path = samples.transcript()
  for _, tokens in ipairs({ 30000, 60000, 90000, 120000 }) do
    turn(tokens)
  end
  return path, turn
end

local function compact()
  vim.cmd("Compaction compact")
  t.message("^pi “.*in a fork.*:Compaction resume")
end

---Waits until an agent has started for the `count`th time, and returns the text of the fork that it got.
local function resumed_fork(count)
  local arguments = t.await("pi to run", function()
    return vim.uv.fs_stat("started") and vim.fn.readfile("started")[count]
  end)
  local text = table.concat(vim.fn.readfile((assert(arguments:match("^%-%-session (.*)"), arguments))))
  t.contains(text, "Primary Request and Intent")
  return text
end

local function session_files(path)
  return #vim.fn.readdir(vim.fs.dirname(path))
end

t.test("a fork is resumed in a terminal, with the messages and pins that came after the compaction", function()
  with_agents()
  local path, turn = full_transcript()
  compact()
  t.equal(t.prompts, {})
  turn(130000, "One late wish")
  vim.cmd("Compaction pin One late pin")
  local original = vim.fn.readfile(path)
  vim.cmd("Compaction resume")
  t.contains(resumed_fork(1), "One late wish")
  t.contains(resumed_fork(1), "One late pin")
  t.equal({ vim.bo.buftype, vim.fn.readfile(path) }, { "terminal", original })
end)

t.test("an agent restarts in its own window, however often the fork is resumed", function()
  with_agents()
  t.terminal_shows(t.terminal({ "pi" }), "agent is up")
  local path = full_transcript()
  compact()
  for count = 2, 4 do
    vim.cmd("Compaction resume")
    resumed_fork(count)
    t.terminal_shows(vim.api.nvim_get_current_buf(), "agent is up 2")
  end
  local terminals = vim.tbl_filter(function(buffer)
    return vim.bo[buffer].buftype == "terminal"
  end, vim.api.nvim_list_bufs())
  t.equal({ #terminals, #vim.api.nvim_list_wins(), session_files(path) }, { 1, 2, 2 })
end)

t.test("an agent that a shell started is restarted by that shell", function()
  with_agents()
  local terminal = t.terminal({ "sh" })
  t.enter_in(terminal, "pi")
  t.terminal_shows(terminal, "agent is up 0")
  full_transcript()
  compact()
  vim.cmd("wincmd p | Compaction resume")
  resumed_fork(2)
  t.equal(vim.api.nvim_get_current_buf(), terminal)
end)

t.test("a command in an agent's terminal goes to that agent, whichever was active last", function()
  with_agents()
  local pi = t.terminal({ "pi" })
  t.terminal_shows(pi, "agent is up")
  full_transcript()
  vim.cmd("new")
  samples.chat({ age = 0, request = "Something else" })
  vim.api.nvim_set_current_buf(pi)
  vim.cmd("Compaction pin Only for pi")
  t.message("^pi “Make the importer…”: Pinned")
  t.equal(t.usage().source, "pi")

  t.terminal_shows(t.terminal({ "claude" }), "agent is up")
  vim.cmd("Compaction compact")
  t.message("conversation is not known")
  vim.cmd("Compaction choose")
  t.pick("Something else")
  t.equal(t.usage().source, "client")
end)

t.test("instructions are not dropped in silence while a fork waits", function()
  full_transcript()
  compact()
  vim.cmd("Compaction compact Dwell on the lexer")
  t.message("A fork is already waiting")
end)

t.test("the copied command runs in a shell, whatever the folder is called, and the choice stays", function()
  with_agents()
  t.enter_new_folder("it's $(touch injected) a & b")
  full_transcript()
  vim.cmd("Compaction choose")
  t.pick("(pi")
  samples.transcript()(20000, "Newer", true)
  compact()
  vim.cmd("Compaction copy")
  t.message("The command is in")
  vim.system({ "sh", "-c", vim.fn.getreg('"') }, { cwd = vim.env.HOME }):wait()
  resumed_fork(1)
  t.equal({ vim.uv.fs_stat(vim.env.HOME .. "/injected"), t.usage().usedTokens }, { nil, 120000 })
end)

t.test("a fork shows on the meter, and undo or cancel removes its file", function()
  local path = full_transcript()
  for _, command in ipairs({ "undo", "cancel" }) do
    compact()
    t.await("the fork on the meter", function()
      return t.meter():find("~60%% → %d+%%$")
    end)
    vim.cmd("Compaction copy")
    t.message("The command is in")
    t.equal(session_files(path), 2)
    vim.cmd("Compaction " .. command)
    t.usage(function(usage)
      return not usage.pendingFork
    end)
    t.equal(session_files(path), 1)
    vim.cmd("Compaction resume")
    t.equal(t.message("^pi “.*no fork").level, vim.log.levels.ERROR)
  end
end)

t.test("an undo that would not fit the window needs a bang", function()
  local path = full_transcript()
  local own = { type = "compaction", id = "own", parentId = "00000010", summary = "Short.", firstKeptEntryId = "none" }
  vim.fn.writefile({ vim.json.encode(own) }, path, "a")
  vim.cmd("Compaction window 50k")
  vim.cmd("Compaction history")
  t.contains(t.prompt().labels[1], "the agent's own summary")
  vim.cmd("Compaction undo")
  t.equal(t.message(":Compaction! undo").level, vim.log.levels.WARN)
  vim.cmd("Compaction! undo")
  t.message(":Compaction resume")
end)

t.test("an applied preview leads to the fork too, and a missing agent is named", function()
  full_transcript()
  vim.cmd("Compaction preview")
  t.buffer_text("preview.md")
  vim.cmd("write")
  t.message(":Compaction resume")
  vim.env.PATH = vim.fn.getcwd()
  vim.cmd("Compaction resume")
  t.message("^Cannot start pi")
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
