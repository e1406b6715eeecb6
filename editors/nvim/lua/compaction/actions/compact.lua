-- Compacting, microcompacting and undoing.
local fork = require("compaction.actions.fork")
local format = require("compaction.format")
local notify = require("compaction.notify")
local requests = require("compaction.requests")

local M = {}

---Tells the user how a compaction ended. For a followed agent, it offers to resume the fork.
---@param usage compaction.Usage The usage from before the compaction.
---@param outcome compaction.Outcome
function M.report_outcome(usage, outcome)
  if outcome.status == "skipped" and usage.pendingFork then
    notify.info("A fork is already waiting. Resume it, or undo it to compact in another way.")
  elseif outcome.status == "skipped" then
    notify.info("Skipped: " .. outcome.reason)
  elseif usage.followed then
    fork.offer(usage, outcome)
  else
    local done = outcome.cleared and ("Cleared " .. format.pluralise(#outcome.cleared, "tool result")) or "Compacted"
    notify.warnings(outcome)
    notify.info(("%s: %s."):format(done, format.size_change(outcome)))
  end
end

---@param usage compaction.Usage
---@param instructions? string
function M.compact(usage, instructions)
  requests.run_compaction(usage, { instructions = instructions }, function(outcome)
    if outcome.status == "skipped" and usage.pendingFork and not instructions then
      fork.offer(usage)
    else
      M.report_outcome(usage, outcome)
    end
  end)
end

---@param usage compaction.Usage
---@param instructions? string
function M.compact_with_instructions(usage, instructions)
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
  requests.send(usage, "compaction/microcompact", {}, function(outcome)
    M.report_outcome(usage, outcome)
  end)
end

---@param usage compaction.Usage
function M.undo(usage)
  requests.send(usage, "compaction/undo", {}, function(result)
    if #result.undone == 0 then
      notify.info(("Nothing undone: %s."):format(result.reason))
    elseif result.usage.pendingFork then
      notify.info(
        ("Undone: the fork is back to %s."):format(format.pluralise(result.usage.pendingFork.tokensAfter, "token"))
      )
    elseif usage.pendingFork then
      notify.info("Undone: the pending fork is discarded.")
    else
      notify.info(("Undone: back to %s."):format(format.pluralise(result.usage.usedTokens, "token")))
    end
  end)
end

return M
