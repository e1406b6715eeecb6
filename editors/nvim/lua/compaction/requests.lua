-- Sends the requests behind the user's commands, and shows their errors as messages.
local notify = require("compaction.notify")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

-- The user is told how to cancel a compaction only if it takes longer than this.
local CANCEL_HINT_DELAY_MS = 1000

---@type table<string, fun()> The function that cancels each running compaction, by its progress token.
local running = {}

---@param address compaction.ConversationAddress
---@param params table
---@return table
function M.with_address(address, params)
  return vim.tbl_extend("force", params, { workspace = address.workspace, conversation = address.conversation })
end

---Delays `action` while the user types, because a prompt or a split that opened now would take their keys.
---@param request_mode string The mode in which the user made the request.
---@param action fun()
local function when_not_typing(request_mode, action)
  if vim.list_contains({ "n", "nt", request_mode }, vim.api.nvim_get_mode().mode) and vim.fn.getcmdwintype() == "" then
    return action()
  end
  vim.api.nvim_create_autocmd("ModeChanged", {
    once = true,
    callback = vim.schedule_wrap(function()
      when_not_typing(request_mode, action)
    end),
  })
end

---Makes a callback that shows an error to the user, and passes a result to `on_result`.
---@param on_result fun(result: any)
---@return compaction.Callback
function M.reporting_errors(on_result)
  local request_mode = vim.api.nvim_get_mode().mode
  return function(err, result)
    when_not_typing(request_mode, function()
      if not err then
        on_result(result)
      elseif err.code == server.CANCELLED then
        notify.info("Compaction cancelled. Nothing has changed.")
      else
        notify.error(err.message)
      end
    end)
  end
end

---@param address compaction.ConversationAddress
---@param method string
---@param params table
---@param on_result fun(result: any)
function M.send(address, method, params, on_result)
  server.request(method, M.with_address(address, params), M.reporting_errors(on_result))
end

---Runs a compaction, with LSP progress, until it ends or `cancel_compactions` is called.
---@param address compaction.ConversationAddress
---@param params table
---@param on_outcome fun(outcome: compaction.Outcome)
function M.run_compaction(address, params, on_outcome)
  local token = ("compaction-%d"):format(vim.uv.hrtime())
  local request = M.with_address(address, params)
  request.workDoneToken = token
  local report = M.reporting_errors(on_outcome)
  running[token] = server.request("compaction/run", request, function(err, outcome)
    running[token] = nil
    report(err, outcome)
  end)
  vim.defer_fn(function()
    if running[token] then
      notify.info("Compacting… :Compaction cancel stops it.")
    end
  end, CANCEL_HINT_DELAY_MS)
end

function M.cancel_compactions()
  if vim.tbl_isempty(running) then
    local usage = state.current()
    local automatic = usage and state.is_compacting(usage)
    notify.info(automatic and "This compaction is automatic. :Compaction undo stops it." or "No compaction is running.")
  end
  for _, cancel in pairs(running) do
    cancel()
  end
end

return M
