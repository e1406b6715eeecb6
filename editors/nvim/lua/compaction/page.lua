-- Buffers and splits that show text from the server.
local state = require("compaction.state")
local text = require("compaction.text")

local M = {}

---@class compaction.Page
---@field name string
---@field text string
---@field heading string For the window bar.
---@field filetype? string
---@field target? compaction.Target What commands act on while the cursor is here.

---A buffer that never reaches the disk and obeys no modeline.
---@return integer
function M.scratch()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modeline = false
  vim.bo[buffer].undofile = false
  return buffer
end

---@param buffer integer
---@param key string
---@param description string
---@param action fun()
function M.map(buffer, key, description, action)
  vim.keymap.set("n", key, action, { buffer = buffer, nowait = true, desc = description })
end

---@param buffer integer
function M.close(buffer)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
end

---Opens an editable page in a split.
---@param page compaction.Page
---@return integer buffer
function M.open(page)
  local buffer = M.scratch()
  -- The text that the page opens with is not a change to undo.
  local undolevels = vim.bo[buffer].undolevels
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, text.lines(page.text))
  vim.bo[buffer].undolevels = undolevels
  vim.api.nvim_buf_set_name(buffer, ("compaction://%d/%s"):format(buffer, page.name))
  if page.target then
    state.bind(buffer, page.target)
  end
  local is_wide = vim.o.columns >= 160
  local window = vim.api.nvim_open_win(buffer, true, { split = is_wide and "right" or "below", win = -1 })
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent, options.spell = true, true, true, false
  options.winbar = " " .. page.heading:gsub("%%", "%%%%")
  vim.bo[buffer].filetype = page.filetype or ""
  return buffer
end

---Opens a page to read, which `q` closes.
---@param page compaction.Page
---@return integer buffer
function M.show(page)
  local buffer = M.open(vim.tbl_extend("force", page, { heading = page.heading .. " · q closes" }))
  vim.bo[buffer].modifiable = false
  M.map(buffer, "q", "Close", function()
    M.close(buffer)
  end)
  return buffer
end

return M
