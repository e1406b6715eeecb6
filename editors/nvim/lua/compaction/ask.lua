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

---A prompt or a split that opened once the user has begun to type would take their keys.
---@param asked_in string The mode in which the user made the request.
---@param action fun()
local function when_idle(asked_in, action)
  if vim.list_contains({ "n", "nt", asked_in }, vim.api.nvim_get_mode().mode) and vim.fn.getcmdwintype() == "" then
    return action()
  end
  vim.api.nvim_create_autocmd("ModeChanged", {
    once = true,
    callback = vim.schedule_wrap(function()
      when_idle(asked_in, action)
    end),
  })
end

---@param on_result fun(result: any)
---@return compaction.Callback
function M.reporting(on_result)
  local asked_in = vim.api.nvim_get_mode().mode
  return function(err, result)
    when_idle(asked_in, function()
      if not err then
        on_result(result)
      elseif err.code == server.CANCELLED then
        say.info("Compaction cancelled. Nothing has changed.")
      else
        say.error(err.message)
      end
    end)
  end
end

---@param target compaction.Target
---@param method string
---@param params table
---@param on_result fun(result: any)
function M.about(target, method, params, on_result)
  server.request(method, M.addressed(target, params), M.reporting(on_result))
end

---Runs a compaction, with LSP progress, until it ends or `cancel` is called.
---@param target compaction.Target
---@param params table
---@param on_outcome fun(outcome: compaction.Outcome)
function M.run(target, params, on_outcome)
  local token = ("compaction-%d"):format(vim.uv.hrtime())
  local request = M.addressed(target, params)
  request.workDoneToken = token
  local report = M.reporting(on_outcome)
  running[token] = server.request("compaction/run", request, function(err, outcome)
    running[token] = nil
    report(err, outcome)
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
