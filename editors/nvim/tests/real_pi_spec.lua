-- The real pi in one of Neovim's terminals, against a scripted model.
local real_agent = require("real_agent")
local t = require("harness")

local TITLE, say = real_agent.TITLE, real_agent.say

local function start_pi()
  local terminal = t.terminal({ "pi" })
  t.terminal_shows(terminal, "claude")
  return terminal
end

t.test("the running pi is compacted with an edited summary, and undo gives all back", function()
  local model = real_agent.start_model("pi")
  vim.cmd("Compaction install pi")
  t.contains(t.buffer_text("agents"), "pi: installed")
  t.keys("q")
  local terminal = start_pi()
  t.terminal_shows(terminal, "0 pins")
  t.contains(say(terminal, "Weigh the crates."), "middle-of-row-0")
  t.usage(function(usage)
    return usage.agent.adapter == "running" and usage.usedTokens > 30000
  end)

  vim.cmd("Compaction preview")
  t.buffer_text("preview.md")
  t.keys("GoThe scale is off.<Esc>ZZ")
  t.message("^pi “Weigh the crates.”: Compacted .* in the running pi")
  local compacted = say(terminal, "Second, count them.")
  t.contains(compacted, TITLE)
  t.contains(compacted, "The scale is off.")
  t.lacks(compacted, "middle-of-row-0")

  vim.cmd("Compaction undo")
  t.message("Went back .* in the running pi")
  local restored = say(terminal, "Third, sell them.")
  t.contains(restored, "middle-of-row-0")
  t.contains(restored, "Second, count them.")
  t.lacks(restored, TITLE)

  vim.cmd("Compaction doctor")
  assert(t.buffer_text("agents"):find("pi [^\n]*: active"), t.text())
  t.keys("q")
  vim.cmd("Compaction uninstall")
  t.contains(t.buffer_text("agents"), "pi: uninstalled")
  model:write(nil)
end)

t.test("without the adapter pi restarts from a fork in its own window, and undo leads back by another", function()
  local model = real_agent.start_model("pi")
  local terminal = start_pi()
  say(terminal, "Weigh the crates.")
  t.usage(function(usage)
    return usage.usedTokens > 30000
  end)

  terminal = real_agent.resume_after("compact", terminal)
  local compacted = say(terminal, "Second, count them.")
  t.contains(compacted, TITLE)
  t.lacks(compacted, "middle-of-row-0")
  t.usage(function(usage)
    return usage.forkOf
  end)
  t.await("the chain to be one conversation", function()
    return #require("compaction.state").list() == 1
  end)

  terminal = real_agent.resume_after("undo", terminal)
  local restored = say(terminal, "Third, sell them.")
  t.contains(restored, "middle-of-row-0")
  t.contains(restored, "Second, count them.")
  t.lacks(restored, TITLE)
  t.equal(#vim.api.nvim_list_wins(), 2)
  model:write(nil)
end)
