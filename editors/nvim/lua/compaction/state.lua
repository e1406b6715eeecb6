-- What the server last said of each conversation, and which one the meter shows.
local M = {}

---@type table<string, compaction.Usage>
local usages = {}
---@type table<string, table<string, true>> The kinds of work that run, by conversation.
local work = {}
---@type table<integer, compaction.Target>
local buffers = {}
---@type string?
local chosen
local workspace = "file:///"
local scheduled = false

---Neovim and the server escape different characters in a URI.
---@param uri string
---@return string
local function folder(uri)
  return vim.fs.normalize(vim.uri_to_fname(uri), { expand_env = false })
end

---@param target compaction.Target
---@return string
function M.key(target)
  return folder(target.workspace) .. "\n" .. target.conversation
end

---Fires `User CompactionUpdate`, once for a burst of changes.
function M.changed()
  if scheduled then
    return
  end
  scheduled = true
  vim.schedule(function()
    scheduled = false
    vim.api.nvim_exec_autocmds("User", { pattern = "CompactionUpdate", modeline = false, data = M.current() })
  end)
end

---@param usage compaction.Usage
function M.put(usage)
  usages[M.key(usage)] = usage
  M.changed()
end

---@param target compaction.Target
function M.remove(target)
  usages[M.key(target)], work[M.key(target)] = nil, nil
  M.changed()
end

---Moves to a workspace. Of the conversations elsewhere, only those that a buffer shows are kept.
---@param uri string
function M.enter(uri)
  local shown = {}
  for buffer, target in pairs(buffers) do
    if vim.api.nvim_buf_is_valid(buffer) then
      shown[M.key(target)] = usages[M.key(target)]
    end
  end
  workspace, usages = uri, shown
  M.changed()
end

---Forgets what a server said that is gone.
function M.clear()
  usages, work = {}, {}
  M.changed()
end

---@param status compaction.Status
function M.track(status)
  local kinds = work[M.key(status)] or {}
  kinds[status.kind] = status.state == "started" or nil
  work[M.key(status)] = kinds
  M.changed()
end

---Work ahead of time does not count: nobody waits for it.
---@param target compaction.Target
---@return boolean
function M.is_compacting(target)
  local kinds = work[M.key(target)] or {}
  return kinds.full or kinds.micro or false
end

---@param target compaction.Target
---@return compaction.Usage?
function M.get(target)
  return usages[M.key(target)]
end

---@return compaction.Usage[] conversations The workspace's, last active first.
function M.list()
  local list, here = {}, M.key({ workspace = workspace, conversation = "" })
  for key, usage in pairs(usages) do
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

---@param target compaction.Target? Nil goes back to the last active one.
function M.choose(target)
  chosen = target and M.key(target)
  M.changed()
end

---@return compaction.Usage?
function M.chosen()
  return usages[chosen]
end

---Makes a conversation the current one while the cursor is in `buffer`.
---@param buffer integer
---@param target compaction.Target
function M.bind(buffer, target)
  buffers[buffer] = target
end

---@return compaction.Usage?
function M.current()
  local bound = buffers[vim.api.nvim_get_current_buf()]
  if bound then
    return M.get(bound)
  end
  return M.chosen() or M.list()[1]
end

return M
