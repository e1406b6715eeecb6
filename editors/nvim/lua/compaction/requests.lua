-- Sends the requests behind the user's commands. The server reports how they ended; errors are shown from here.
local notify = require("compaction.notify")
local server = require("compaction.server")

local M = {}

---@param address? compaction.ConversationAddress Without one, the request is about the workspace.
---@param params table
---@return table
function M.with_address(address, params)
  address = address or { workspace = server.workspace().uri }
  return vim.tbl_extend("force", params, { workspace = address.workspace, conversation = address.conversation })
end

---@param usage? compaction.Usage
---@param err compaction.Error
function M.report_error(usage, err)
  local label = usage and usage.description.label .. ": " or ""
  if err.code == server.CANCELLED then
    notify.info(label .. "Cancelled. Nothing has changed.")
  else
    notify.error(label .. err.message)
  end
end

---@param usage? compaction.Usage
---@param method string
---@param params table
---@param on_result? fun(result: any) It waits while the user types, since a prompt or a split would take their keys.
---@param on_end? fun() It runs at once, whether the request succeeded or not.
---@return fun() cancel
function M.send(usage, method, params, on_result, on_end)
  local request_mode = vim.api.nvim_get_mode().mode
  params.forUser = true
  return server.request(method, M.with_address(usage, params), function(err, result)
    if on_end then
      on_end()
    end
    notify.when_not_typing(request_mode, function()
      if err then
        M.report_error(usage, err)
      elseif on_result then
        on_result(result)
      end
    end)
  end)
end

return M
