-- The server's process, and requests to it.
local config = require("compaction.config")
local notices = require("compaction.notices")
local notify = require("compaction.notify")
local state = require("compaction.state")

local M = {}

M.CANCELLED = vim.lsp.protocol.ErrorCodes.RequestCancelled
-- The server takes two seconds to give up on a model. One that is still there after this time hangs.
local STOP_LIMIT_MS = 3000

---@class compaction.Request
---@field method string
---@field params table
---@field callback compaction.Callback
---@field id? integer Absent until it is sent.

---@type integer?, integer
local client_id, process_id = nil, 0
---@type vim.lsp.Client? Set once the server has answered `initialize`.
local initialised_client
---@type lsp.WorkspaceFolder?
local folder
---@type compaction.Request[] Unanswered, oldest first.
local pending = {}

---@type string? Why there is no server, and what to do about it.
M.problem = 'Compaction is not set up. Call require("compaction").setup().'

---@type string? Why there is no conversation. It is nil until the server has listed them.
M.why_empty = nil

---@type table<string, fun()> Functions that run when Neovim exits, just before the server is stopped.
M.before_exit = {}

---@return lsp.WorkspaceFolder
function M.workspace()
  local path = vim.fn.getcwd(-1, -1)
  return { name = path, uri = vim.uri_from_fname(vim.uv.fs_realpath(path) or path) }
end

---Replaces JSON null by nil, because Neovim 0.12 decodes it as `vim.NIL`, which is truthy (0.11 gives nil).
---A `messages` field is left alone, since those messages go on to a model.
---@param value any
---@return any
local function without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  for key, inner in pairs(type(value) == "table" and value or {}) do
    if key ~= "messages" then
      value[key] = without_nulls(inner)
    end
  end
  return value
end

---@param request compaction.Request
---@param err compaction.Error?
---@param result any
local function finish(request, err, result)
  for index, other in ipairs(pending) do
    if other == request then
      table.remove(pending, index)
      request.callback(err, result)
      return
    end
  end
end

---@param request compaction.Request
local function finish_cancelled(request)
  finish(request, { code = M.CANCELLED, message = "Cancelled." })
end

---@param client vim.lsp.Client
---@param request compaction.Request
local function send(client, request)
  local method = request.method --[[@as any]]
  local _, id = client.rpc.request(method, request.params, function(err, result)
    finish(request, without_nulls(err), without_nulls(result))
  end, function()
    -- Neovim does not pass on the reply to a cancelled request. Every other reply has been handled by the time
    -- this runs, so a request that is still pending was cancelled.
    vim.schedule(function()
      finish_cancelled(request)
    end)
  end)
  request.id = id
end

---Requests reach the server in the order of the calls, and each callback runs exactly once.
---@param method string
---@param params table
---@param callback compaction.Callback
---@return fun() cancel
function M.request(method, params, callback)
  ---@type compaction.Request
  local request =
    { method = method, params = initialised_client and params or vim.deepcopy(params), callback = callback }
  table.insert(pending, request)
  if initialised_client then
    send(initialised_client, request)
  elseif M.problem then
    local err = { message = M.problem }
    vim.schedule(function()
      finish(request, err)
    end)
  end
  return function()
    if not request.id then
      finish_cancelled(request)
    elseif initialised_client and vim.list_contains(pending, request) then
      initialised_client.rpc.notify("$/cancelRequest", { id = request.id })
    end
  end
end

---Blocks until the reply, CTRL-C or the time limit.
---@param start fun(callback: compaction.Callback): fun() Sends the request and returns a function that cancels it.
---@param limit_ms integer
---@return compaction.Error? err
---@return any result
function M.wait(start, limit_ms)
  local reply
  local cancel = start(function(err, result)
    reply = { err = err, result = result }
  end)
  vim.wait(limit_ms, function()
    return reply ~= nil
  end, 2)
  if reply then
    return reply.err, reply.result
  end
  cancel()
  return { message = "compaction-ls did not answer in time. :Compaction restart ends it." }, nil
end

---Has the server describe the workspace's conversations. After that it reports their changes by itself.
function M.watch()
  local params = { workspaces = { M.workspace().uri }, chosen = select(2, state.chosen()) }
  M.why_empty = nil
  M.request("editor/watch", params, function(err, result)
    M.why_empty = err and err.message or result.whyEmpty
  end)
end

---Asks which agent runs in the terminal that has the cursor.
---@param callback? compaction.Callback
---@return fun() cancel
function M.find_terminal_agent(callback)
  local buffer = vim.api.nvim_get_current_buf()
  return M.request("editor/terminals", { terminals = { vim.b.terminal_job_pid } }, function(err, result)
    state.set_terminal_agent(buffer, result and result.agents[1])
    if callback then
      callback(err, result)
    end
  end)
end

---@param problem string
local function disconnect(problem)
  client_id, initialised_client, M.problem = nil, nil, problem
  state.clear()
  for _, request in ipairs(vim.list_slice(pending)) do
    finish(request, { message = problem })
  end
end

---@param code integer
---@param signal integer
---@param id integer
local function on_exit(code, signal, id)
  if id ~= client_id or vim.v.exiting ~= vim.NIL then
    return
  end
  local how = signal ~= 0 and ("signal %d"):format(signal) or ("exit code %d"):format(code)
  local problem = ("compaction-ls ended (%s). See :Compaction log, then restart."):format(how)
  disconnect(problem)
  if code ~= 0 or signal ~= 0 then
    -- This is scheduled to come after Neovim's own message, so that the advice stays on the screen.
    vim.schedule_wrap(notify.error)(problem)
  end
end

---@param client vim.lsp.Client
local function on_init(client)
  -- A client is accepted when there is none, even if `M.start` did not start it, because `:lsp restart` starts its own.
  if client_id and client_id ~= client.id then
    return
  end
  client_id, initialised_client, M.problem = client.id, client, nil
  folder = client.workspace_folders[1]
  -- No event suits `before_exit`: at VimLeavePre Neovim has already stopped its servers, and at ExitPre the exit can
  -- still be refused. So the client's `stop` method is wrapped.
  local stop = client.stop
  rawset(client, "stop", function(...)
    if vim.v.exiting ~= vim.NIL and not client:is_stopped() then
      vim.tbl_map(pcall, M.before_exit)
    end
    return stop(...)
  end)
  for _, request in ipairs(pending) do
    send(client, request)
  end
  M.follow_cwd()
end

---@param handle fun(params: any)
---@return lsp.Handler
local function notification_handler(handle)
  return function(_, params, context)
    if context.client_id == client_id then
      handle(without_nulls(params))
    end
  end
end

local HANDLERS = {
  ["editor/conversation"] = notification_handler(function(usage)
    -- An agent's first message tells which conversation its terminal has.
    if vim.b.terminal_job_pid and (state.get(usage) or {}).lastActive ~= usage.lastActive then
      M.find_terminal_agent()
    end
    state.update(usage)
  end),
  ["editor/notice"] = notification_handler(notices.show),
  ["conversation/removed"] = notification_handler(state.remove),
  ["window/showMessage"] = notification_handler(function(params)
    local show = ({ notify.error, notify.warn })[params.type] or notify.info
    show(params.message)
  end),
}

---Makes the current directory the workspace.
function M.follow_cwd()
  if not initialised_client then
    return
  end
  local new = M.workspace()
  if folder and folder.uri ~= new.uri then
    initialised_client:notify(
      "workspace/didChangeWorkspaceFolders",
      { event = { added = { new }, removed = { folder } } }
    )
    folder = new
  end
  state.set_workspace(new.uri)
  M.watch()
end

---@return integer[]
local function child_processes()
  return vim.api.nvim_get_proc_children(vim.uv.os_getpid())
end

---Starts the server. If one is running, it is stopped first.
function M.start()
  local old = client_id and vim.lsp.get_client_by_id(client_id)
  if old then
    disconnect("compaction-ls was restarted. Try again.")
    old:stop()
    -- A server that hangs obeys neither that request nor the signal that Neovim would send.
    local old_process = process_id
    vim.defer_fn(function()
      if vim.list_contains(child_processes(), old_process) then
        vim.uv.kill(old_process, "sigkill")
      end
    end, STOP_LIMIT_MS)
  end
  local cmd = vim.list_extend({ vim.fs.normalize(config.options.cmd[1]) }, config.options.cmd, 2)
  if vim.fn.executable(cmd[1]) == 0 then
    M.problem = ("%s not found. See :help compaction-install."):format(cmd[1])
    return notify.error(M.problem)
  end
  local earlier_children = child_processes()
  client_id = vim.lsp.start({
    name = "compaction-ls",
    cmd = cmd,
    workspace_folders = { M.workspace() },
    init_options = vim.tbl_extend("force", { followTranscripts = true, codeActions = false }, config.options.settings),
    handlers = HANDLERS,
    on_init = on_init,
    on_exit = vim.schedule_wrap(on_exit),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  -- Neovim does not tell a server's process id.
  process_id = vim.iter(child_processes()):find(function(child)
    return not vim.list_contains(earlier_children, child)
  end)
  M.problem = not client_id and "compaction-ls did not start. See :checkhealth compaction." or nil
end

---@return vim.lsp.Client?
function M.client()
  return initialised_client
end

return M
