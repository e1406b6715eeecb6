-- Compacting, microcompacting and undoing. The server decides whether that happens in the running agent or in a fork.
local notify = require("compaction.notify")
local requests = require("compaction.requests")

local M = {}

-- The user is told how to cancel a compaction only if it takes longer than this.
local CANCEL_HINT_DELAY_MS = 1000

---@type table<string, fun()> The function that cancels each running compaction, by its progress token.
local running = {}

---Runs a compaction, with LSP progress, until it ends or is cancelled.
---@param usage compaction.Usage
---@param instructions? string
---@param on_preview? fun(outcome: compaction.Outcome) With this, the compaction is only a preview.
function M.run(usage, instructions, on_preview)
  local token = ("compaction-%d"):format(vim.uv.hrtime())
  local params = { inAgent = true, instructions = instructions, preview = on_preview ~= nil, workDoneToken = token }
  running[token] = requests.send(usage, "compaction/run", params, on_preview, function()
    running[token] = nil
  end)
  vim.defer_fn(function()
    if running[token] then
      notify.info("Compacting… :Compaction cancel stops it.")
    end
  end, CANCEL_HINT_DELAY_MS)
end

---@param usage compaction.Usage
---@param instructions? string
function M.compact(usage, instructions)
  M.run(usage, instructions)
end

---@param usage compaction.Usage
---@param instructions? string
function M.compact_with_instructions(usage, instructions)
  if instructions then
    return M.run(usage, instructions)
  end
  vim.ui.input({ prompt = "What should the summary keep? " }, function(answer)
    if answer then
      M.run(usage, answer:find("%S") and answer or nil)
    end
  end)
end

---@param usage compaction.Usage
function M.microcompact(usage)
  requests.send(usage, "compaction/microcompact", { inAgent = true })
end

---@param usage compaction.Usage
---@param compaction_id? string
---@param call { bang?: boolean }
function M.undo(usage, compaction_id, call)
  requests.send(usage, "compaction/undo", { inAgent = true, compactionId = compaction_id, force = call.bang })
end

---Ends whatever is under way or waits: a compaction, a request to the agent, or a fork.
---@param usage compaction.Usage
function M.cancel(usage)
  if next(running) then
    vim.tbl_map(pcall, running)
  elseif vim.list_contains(usage.description.jobs, "auto") then
    notify.info("This compaction is automatic. :Compaction undo stops it.")
  else
    requests.send(usage, usage.pendingFork and "conversation/discardFork" or "agent/cancelRequest", {})
  end
end

return M
