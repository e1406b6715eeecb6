-- The real opencode in one of Neovim's terminals, against a scripted model.
local real_agent = require("real_agent")
local t = require("harness")

local TITLE, say = real_agent.TITLE, real_agent.say

t.test("the running opencode is compacted with a pin, and undo restarts it from a fork", function()
  local model = real_agent.start_model("opencode")
  vim.cmd("Compaction install opencode")
  t.contains(t.buffer_text("agents"), "opencode: installed")
  local terminal = t.terminal({ "opencode" })
  -- In half a screen opencode has no room for a reply.
  vim.cmd("only | redraw")
  t.terminal_shows(terminal, "Ask anything")
  t.contains(say(terminal, "Weigh the crates."), "middle-of-row-0")
  t.usage(function(usage)
    return usage.agent.adapter == "running" and usage.usedTokens > 50000
  end)

  vim.cmd("Compaction pin The scale is off.")
  t.message("Pinned")
  vim.cmd("Compaction compact")
  t.message("Compacted .* in the running opencode")
  local compacted = say(terminal, "Second, count them.")
  t.contains(compacted, TITLE)
  t.contains(compacted, "The scale is off.")
  t.lacks(compacted, "middle-of-row-0")

  terminal = real_agent.resume_after("undo", terminal)
  local restored = say(terminal, "Third, sell them.")
  t.contains(restored, "middle-of-row-0")
  t.contains(restored, "Second, count them.")
  t.lacks(restored, TITLE)
  model:write(nil)
end)
