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
local scheduled = false

---@param target compaction.Target
---@return string
function M.key(target)
  return target.workspace .. " " .. target.conversation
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

---Starts over with these conversations, and those that a buffer still shows.
---@param list compaction.Usage[]
function M.replace(list)
  local shown = {}
  for buffer, target in pairs(buffers) do
    if vim.api.nvim_buf_is_valid(buffer) then
      shown[M.key(target)] = usages[M.key(target)]
    end
  end
  usages = shown
  for _, usage in ipairs(list) do
    M.put(usage)
  end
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

---@return compaction.Usage[] conversations Last active first.
function M.list()
  local list = vim.tbl_values(usages)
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
