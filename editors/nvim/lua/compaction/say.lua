-- Messages to the user.
local M = {}

---@param level integer
---@return fun(message: string)
local function at(level)
  return function(message)
    -- A message on top of an older one would ask for Enter.
    vim.cmd.redraw()
    vim.notify(message, level, { title = "Compaction" })
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

return M
