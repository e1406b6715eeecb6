-- Messages to the user.
local M = {}

-- A warning or an error is not cleared for this long, so that the user can read it.
local MIN_DISPLAY_NS = 2e9

local protected_until = 0

---Clears the message area, since Neovim asks the user to press Enter when one message follows another.
function M.clear_message_area()
  if vim.uv.hrtime() >= protected_until then
    vim.cmd.redraw()
  end
end

---@param level integer
---@return fun(message: string)
local function notifier(level)
  return function(message)
    M.clear_message_area()
    if level > vim.log.levels.INFO then
      protected_until = vim.uv.hrtime() + MIN_DISPLAY_NS
    end
    vim.notify(message, level, { title = "Compaction" })
  end
end

M.info = notifier(vim.log.levels.INFO)
M.warn = notifier(vim.log.levels.WARN)
M.error = notifier(vim.log.levels.ERROR)

---@param outcome compaction.Outcome
function M.warnings(outcome)
  for _, warning in ipairs(outcome.warnings or {}) do
    M.warn(warning)
  end
end

return M
