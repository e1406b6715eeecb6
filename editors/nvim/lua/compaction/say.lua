-- Messages to the user.
local M = {}

-- How long a warning or an error is safe from being cleared unread.
local READING_NS = 2e9

local protected_until = 0

---Clears the message area, since text on top of older text would ask for Enter.
function M.make_room()
  if vim.uv.hrtime() >= protected_until then
    vim.cmd.redraw()
  end
end

---@param level integer
---@return fun(message: string)
local function at(level)
  return function(message)
    M.make_room()
    if level > vim.log.levels.INFO then
      protected_until = vim.uv.hrtime() + READING_NS
    end
    vim.notify(message, level, { title = "Compaction" })
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

---@param outcome compaction.Outcome
function M.warnings(outcome)
  for _, warning in ipairs(outcome.warnings or {}) do
    M.warn(warning)
  end
end

return M
