-- Requests that the user makes: a failure becomes a message.
local say = require("compaction.say")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

-- Work that ends sooner needs no word of how to cancel it.
local PATIENCE_MS = 1000

---@type table<string, fun()> What cancels each piece of long work, by its progress token.
local running = {}

---@param target compaction.Target
---@param params table
---@return table
function M.addressed(target, params)
  return vim.tbl_extend("force", params, { workspace = target.workspace, conversation = target.conversation })
end

---@param on_result fun(result: any)
---@return compaction.Callback
function M.reporting(on_result)
  return function(err, result)
    if not err then
      on_result(result)
    elseif err.code == server.CANCELLED then
      say.info("Compaction cancelled. Nothing has changed.")
    else
      say.error(err.message)
    end
  end
end

---@param target compaction.Target
---@param method string
---@param params table
---@param on_result fun(result: any)
function M.about(target, method, params, on_result)
  server.request(method, M.addressed(target, params), M.reporting(on_result))
end

---A prompt or a split that opened while the user types would take their keys.
---@param action fun()
local function in_normal_mode(action)
  if vim.list_contains({ "n", "nt" }, vim.api.nvim_get_mode().mode) and vim.fn.getcmdwintype() == "" then
    return action()
  end
  vim.api.nvim_create_autocmd("ModeChanged", {
    once = true,
    callback = vim.schedule_wrap(function()
      in_normal_mode(action)
    end),
  })
end

---Runs a compaction, with LSP progress, until it ends or `cancel` is called.
---@param target compaction.Target
---@param params table
---@param on_outcome fun(outcome: compaction.Outcome)
function M.run(target, params, on_outcome)
  local token = ("compaction-%d"):format(vim.uv.hrtime())
  local request = M.addressed(target, params)
  request.workDoneToken = token
  running[token] = server.request("compaction/run", request, function(err, outcome)
    running[token] = nil
    in_normal_mode(function()
      M.reporting(on_outcome)(err, outcome)
    end)
  end)
  vim.defer_fn(function()
    if running[token] then
      say.info("Compacting… :Compaction cancel stops it.")
    end
  end, PATIENCE_MS)
end

function M.cancel()
  if vim.tbl_isempty(running) then
    local usage = state.current()
    local automatic = usage and state.is_compacting(usage)
    say.info(automatic and "This compaction is automatic. :Compaction undo stops it." or "No compaction is running.")
  end
  for _, cancel in pairs(running) do
    cancel()
  end
end

return M
