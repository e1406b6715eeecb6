-- The latest usage and the running jobs of each conversation, and which conversation the meter shows.
local M = {}

---@type table<string, compaction.Usage>
local usage_by_key = {}
---@type table<string, table<string, true>> The kinds of the running jobs, by conversation.
local running_jobs = {}
---@type table<integer, compaction.ConversationAddress>
local address_by_buffer = {}
---@type string?
local chosen_key
local workspace = "file:///"
local is_event_scheduled = false

---Folders are compared by path, because Neovim and the server escape different characters in a URI.
---@param uri string
---@return string
local function folder_path(uri)
  return vim.fs.normalize(vim.uri_to_fname(uri), { expand_env = false })
end

---@param address compaction.ConversationAddress
---@return string
function M.key(address)
  return folder_path(address.workspace) .. "\n" .. address.conversation
end

---Fires `User CompactionUpdate`, once for a burst of changes.
function M.fire_update_event()
  if is_event_scheduled then
    return
  end
  is_event_scheduled = true
  vim.schedule(function()
    is_event_scheduled = false
    vim.api.nvim_exec_autocmds("User", { pattern = "CompactionUpdate", modeline = false, data = M.current() })
  end)
end

---@param usage compaction.Usage
function M.update(usage)
  usage_by_key[M.key(usage)] = usage
  M.fire_update_event()
end

---@param address compaction.ConversationAddress
function M.remove(address)
  usage_by_key[M.key(address)], running_jobs[M.key(address)] = nil, nil
  M.fire_update_event()
end

---Moves to a workspace. Of the conversations elsewhere, only those that a buffer shows are kept.
---@param uri string
function M.set_workspace(uri)
  local shown = {}
  for buffer, address in pairs(address_by_buffer) do
    if vim.api.nvim_buf_is_valid(buffer) then
      shown[M.key(address)] = usage_by_key[M.key(address)]
    end
  end
  workspace, usage_by_key = uri, shown
  M.fire_update_event()
end

---Forgets all usage and jobs, for when the server has stopped.
function M.clear()
  usage_by_key, running_jobs = {}, {}
  M.fire_update_event()
end

---@param status compaction.JobStatus
function M.update_job(status)
  local kinds = running_jobs[M.key(status)] or {}
  kinds[status.kind] = status.state == "started" or nil
  running_jobs[M.key(status)] = kinds
  M.fire_update_event()
end

---A first pass that runs ahead of time (`prefire`) does not count, because nobody waits for it.
---@param address compaction.ConversationAddress
---@return boolean
function M.is_compacting(address)
  local kinds = running_jobs[M.key(address)] or {}
  return kinds.full or kinds.micro or false
end

---@param address compaction.ConversationAddress
---@return compaction.Usage?
function M.get(address)
  return usage_by_key[M.key(address)]
end

---@return compaction.Usage[] conversations Those of the workspace, last active first.
function M.list()
  local list, here = {}, M.key({ workspace = workspace, conversation = "" })
  for key, usage in pairs(usage_by_key) do
    if vim.startswith(key, here) then
      table.insert(list, usage)
    end
  end
  table.sort(list, function(a, b)
    if a.lastActive == b.lastActive then
      return a.conversation < b.conversation
    end
    return a.lastActive > b.lastActive
  end)
  return list
end

---@param address compaction.ConversationAddress? Nil goes back to the last active one.
function M.choose(address)
  chosen_key = address and M.key(address)
  M.fire_update_event()
end

---@return compaction.Usage?
function M.chosen()
  return usage_by_key[chosen_key]
end

---Makes a conversation the current one while the cursor is in `buffer`.
---@param buffer integer
---@param address compaction.ConversationAddress
function M.bind_buffer(buffer, address)
  address_by_buffer[buffer] = address
end

---@return compaction.Usage?
function M.current()
  local bound = address_by_buffer[vim.api.nvim_get_current_buf()]
  if bound then
    return M.get(bound)
  end
  return M.chosen() or M.list()[1]
end

return M
