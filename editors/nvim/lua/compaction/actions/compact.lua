-- Compacting, microcompacting and undoing.
local ask = require("compaction.ask")
local fork = require("compaction.actions.fork")
local say = require("compaction.say")
local text = require("compaction.text")

local M = {}

---Says how a run ended and, for a followed agent, leads on to its fork.
---@param usage compaction.Usage From before the run.
---@param outcome compaction.Outcome
function M.conclude(usage, outcome)
  if outcome.status == "skipped" and usage.pendingFork then
    say.info("A fork is already waiting. Resume it, or undo it to compact in another way.")
  elseif outcome.status == "skipped" then
    say.info("Skipped: " .. outcome.reason)
  elseif usage.followed then
    fork.offer(usage, outcome)
  else
    local done = outcome.cleared and ("Cleared " .. text.count(#outcome.cleared, "tool result")) or "Compacted"
    say.warnings(outcome)
    say.info(("%s: %s."):format(done, text.change(outcome)))
  end
end

---@param usage compaction.Usage
---@param instructions? string
function M.compact(usage, instructions)
  ask.run(usage, { instructions = instructions }, function(outcome)
    if outcome.status == "skipped" and usage.pendingFork and not instructions then
      fork.offer(usage)
    else
      M.conclude(usage, outcome)
    end
  end)
end

---@param usage compaction.Usage
---@param instructions? string
function M.instruct(usage, instructions)
  if instructions then
    return M.compact(usage, instructions)
  end
  vim.ui.input({ prompt = "What should the summary keep? " }, function(answer)
    if answer then
      M.compact(usage, answer:find("%S") and answer or nil)
    end
  end)
end

---@param usage compaction.Usage
function M.microcompact(usage)
  ask.about(usage, "compaction/microcompact", {}, function(outcome)
    M.conclude(usage, outcome)
  end)
end

---@param usage compaction.Usage
function M.undo(usage)
  ask.about(usage, "compaction/undo", {}, function(result)
    if #result.undone == 0 then
      say.info(("Nothing undone: %s."):format(result.reason))
    elseif result.usage.pendingFork then
      say.info(("Undone: the fork is back to %s."):format(text.count(result.usage.pendingFork.tokensAfter, "token")))
    elseif usage.pendingFork then
      say.info("Undone: the pending fork is discarded.")
    else
      say.info(("Undone: back to %s."):format(text.count(result.usage.usedTokens, "token")))
    end
  end)
end

return M
