local samples = require("samples")
local t = require("harness")

-- Longer than a notice waits before it shows.
local function let_notices_show()
  vim.wait(900)
end

t.test("without a conversation the meter is empty and commands say how to get one", function()
  t.equal(t.meter(), "")
  vim.cmd("Compaction compact")
  t.message("^There is no conversation yet. Start pi")
end)

t.test("the meter follows a growing transcript through its three levels", function()
  local turn = samples.transcript()
  turn(40000)
  t.equal({ t.meter() }, { "ctx ▰▱▱▱▱ ~20%", { "StatusLine" } })
  turn(152000)
  local label, groups = t.meter()
  t.equal({ label, groups[1] }, { "ctx ▰▰▰▰▱ ~76%", "CompactionWarning" })
  turn(182000)
  label, groups = t.meter()
  t.equal({ label, groups[1] }, { "ctx ▰▰▰▰▰ ~91%", "CompactionCritical" })
  t.message("is 91%% full")
end)

t.test("compaction is announced once, and again only after there was room", function()
  local turn = samples.transcript()
  turn(172000)
  t.equal(t.message("full").text, "pi “Make the importer…”: The context is 86% full. (:Compaction compact)")
  turn(176000)
  turn(180000)
  vim.cmd("Compaction restart")
  t.usage()
  let_notices_show()
  t.lacks(vim.inspect(t.messages), "full")
  vim.cmd("Compaction window 1M")
  t.usage(function(usage)
    return usage.level == "ok"
  end)
  vim.cmd("Compaction window 200k")
  t.message("is 90%% full")
end)

t.test("a conversation that is not on the meter is announced too", function()
  samples.chat({ age = 0 })
  vim.cmd("Compaction choose")
  t.pick("Chat")
  samples.transcript()(172000, "Sort the crates", true)
  t.contains(t.message("^pi “Sort the crates”.*full").text, ":Compaction choose, then :Compaction compact")
end)

t.test("the meter is empty while transcripts are not followed, and a command says why", function()
  vim.cmd("Compaction compact")
  t.message("followTranscripts is off")
end, { settings = { followTranscripts = false } })

t.test("a window is read as people write it", function()
  samples.chat()
  for typed, size in pairs({ ["128k"] = 128000, ["1.5M"] = 1500000, ["300,000"] = 300000, ["90 K"] = 90000 }) do
    vim.cmd("Compaction window")
    t.prompt().answer(typed)
    t.message("The window is")
    t.equal(t.request("conversation/usage").contextWindow, size)
  end
  for _, typed in ipairs({ "big", "0", "200", "-5", "200.000", "1,5M" }) do
    vim.cmd("Compaction window " .. typed)
    t.message("is no window size")
  end
  vim.cmd("Compaction window auto")
  t.usage(function(usage)
    return usage.windowSource == "assumed"
  end)
end)

t.test("the details show the figures and stay current", function()
  local turn = samples.transcript()
  turn(50000)
  vim.cmd("Compaction")
  for _, part in ipairs({
    samples.REQUEST,
    "pi · claude-sonnet-4-5",
    "50,000 of 200,000 tokens",
    "assumed. :Compaction window",
    "Not installed in pi",
  }) do
    t.contains(t.text(), part)
  end
  assert(t.text():find("Tool results +■"), t.text())
  turn(90000)
  t.await("the new figure", function()
    return t.text():find("90,000 of 200,000")
  end)
  t.keys("q")
  t.equal(#vim.api.nvim_list_wins(), 1)
end)

t.test("the details open with any 'winborder'", function()
  samples.chat()
  for _, border in ipairs({ "none", "double", "shadow", "" }) do
    vim.o.winborder = border
    vim.cmd("Compaction")
    t.contains(t.text(), "of 40,000 tokens")
    t.keys("<Esc>")
  end
end)

t.test("a key in the details runs its command", function()
  samples.chat()
  vim.cmd("Compaction show")
  t.keys("m")
  t.message("Cleared old tool results")
  t.equal(#vim.api.nvim_list_wins(), 1)
end)

t.test("a title stays text, however wide or strange", function()
  samples.chat({ request = "%{execute('let g:ran = 1')} %#Error# \27[31m" .. ("漢字"):rep(80) })
  vim.cmd("Compaction")
  t.contains(t.text(), "%{execute('let g:ran = 1')} %#Error#")
  t.lacks(t.text(), "\27")
  assert(vim.fn.strdisplaywidth(vim.fn.getline(1)) <= vim.api.nvim_win_get_width(0), "the title is too wide")
  assert(t.meter():find("^ctx %S+ %d+%%$"), t.meter())
  t.equal(vim.g.ran, nil)
end)

t.test("a chosen conversation stays on the meter until the choice is lifted", function()
  samples.chat({ name = "first", request = "Rename the package", age = 60 })
  local _, second = samples.chat({ name = "second", age = 0 })
  vim.cmd("Compaction choose")
  t.pick("Rename the package")
  second:request("conversation/append", { messages = { { role = "user", content = "Go on" } } })
  t.request("conversation/list")
  t.equal(t.usage().conversation, "first")
  vim.cmd("Compaction choose")
  t.pick("active last")
  t.equal(t.usage().conversation, "second")
end)

t.test("the meter moves with the current directory", function()
  local home = vim.fn.getcwd()
  samples.transcript()(60000)
  t.enter_new_folder()
  t.await("an empty meter", function()
    return t.meter() == ""
  end)
  vim.api.nvim_set_current_dir(home)
  t.equal(t.usage().usedTokens, 60000)
end)

t.test("the User event carries the usage", function()
  local seen
  local listener = vim.api.nvim_create_autocmd("User", {
    pattern = "CompactionUpdate",
    callback = function(event)
      seen = event.data and event.data.usedTokens
    end,
  })
  samples.transcript()(70000)
  t.await("the event", function()
    return seen == 70000
  end)
  vim.api.nvim_del_autocmd(listener)
end)

t.test("notices can be switched off", function()
  samples.transcript()(190000)
  let_notices_show()
  t.lacks(vim.inspect(t.messages), "full")
end, { notices = false })
