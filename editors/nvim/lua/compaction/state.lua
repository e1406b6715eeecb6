-- The latest usage of each conversation, and which conversation the meter shows.
local M = {}

---@type table<string, compaction.Usage>
local usage_by_key = {}
---@type table<integer, compaction.ConversationAddress>
local address_by_buffer = {}
---@type table<integer, compaction.ConversationAddress|false> False if the agent's conversation is not known.
local agent_by_terminal = {}
---@type compaction.ConversationAddress?, integer?
local chosen, chosen_in_buffer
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
    vim.api.nvim_exec_autocmds("User", { pattern = "CompactionUpdate", modeline = false, data = (M.current()) })
  end)
end

---@param usage compaction.Usage
function M.update(usage)
  usage_by_key[M.key(usage)] = usage
  M.fire_update_event()
end

---@param address compaction.ConversationAddress
function M.remove(address)
  usage_by_key[M.key(address)] = nil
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

---Forgets all usage, for when the server has stopped.
function M.clear()
  usage_by_key = {}
  M.fire_update_event()
end

---Where the work went on in a fork, this gives the fork's usage.
---@param address? compaction.ConversationAddress
---@return compaction.Usage?
function M.get(address)
  local usage = address and usage_by_key[M.key(address)]
  local head = usage and usage.continuedIn and { workspace = usage.workspace, conversation = usage.continuedIn }
  return head and usage_by_key[M.key(head)] or usage
end

---@return compaction.Usage[] conversations Those of the workspace, last active first. A chain of forks appears once.
function M.list()
  local list, here = {}, M.key({ workspace = workspace, conversation = "" })
  for key, usage in pairs(usage_by_key) do
    if vim.startswith(key, here) and not usage.continuedIn then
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
  chosen = address and { workspace = address.workspace, conversation = address.conversation }
  chosen_in_buffer = vim.api.nvim_get_current_buf()
  M.fire_update_event()
end

---@return compaction.Usage?, compaction.ConversationAddress?
function M.chosen()
  return M.get(chosen), chosen
end

---Makes a conversation the current one while the cursor is in `buffer`.
---@param buffer integer
---@param address? compaction.ConversationAddress
function M.bind_buffer(buffer, address)
  address_by_buffer[buffer] = address
end

---@param buffer integer
---@param agent? table What the server has found in that terminal.
function M.set_terminal_agent(buffer, agent)
  agent_by_terminal[buffer] = agent and (agent.conversation ~= nil and agent)
  M.fire_update_event()
end

---@return compaction.Usage? usage
---@return boolean? is_unknown_agent The cursor is in the terminal of an agent whose conversation is not known.
function M.current()
  local buffer = vim.api.nvim_get_current_buf()
  local bound = address_by_buffer[buffer] or agent_by_terminal[buffer]
  if bound == false then
    return chosen_in_buffer == buffer and M.get(chosen) or nil, true
  elseif bound then
    return M.get(bound)
  end
  return M.get(chosen) or M.list()[1]
end

return M
