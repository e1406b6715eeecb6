-- Buffers and splits that show text from the server.
local state = require("compaction.state")

local M = {}

---@class compaction.BufferContent
---@field name string
---@field text string
---@field heading string Shown in the window bar.
---@field filetype? string
---@field address? compaction.Usage The conversation that commands use in this buffer.

---Creates a buffer that is never written to disk and ignores modelines.
---@return integer
function M.create_scratch()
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
function M.map_key(buffer, key, description, action)
  vim.keymap.set("n", key, action, { buffer = buffer, nowait = true, desc = description })
end

---@param buffer integer
function M.close(buffer)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
end

---Opens an editable buffer in a split.
---@param content compaction.BufferContent
---@return integer buffer
function M.open_editable(content)
  local buffer = M.create_scratch()
  -- Undo is switched off while the buffer is filled, so that `u` cannot empty it.
  local undolevels = vim.bo[buffer].undolevels
  vim.bo[buffer].undolevels = -1
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(content.text, "\r?\n"))
  vim.bo[buffer].undolevels = undolevels
  vim.api.nvim_buf_set_name(buffer, ("compaction://%d-%s"):format(buffer, content.name))
  state.bind_buffer(buffer, content.address)
  local is_wide = vim.o.columns >= 160
  local window = vim.api.nvim_open_win(buffer, true, { split = is_wide and "right" or "below", win = -1 })
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent, options.spell = true, true, true, false
  local heading = content.address and ("%s · %s"):format(content.address.description.label, content.heading)
  options.winbar = " " .. (heading or content.heading):gsub("%%", "%%%%")
  vim.bo[buffer].filetype = content.filetype or ""
  return buffer
end

---Opens a read-only buffer in a split, which `q` closes.
---@param content compaction.BufferContent
---@return integer buffer
function M.open_read_only(content)
  local buffer = M.open_editable(vim.tbl_extend("force", content, { heading = content.heading .. " · q closes" }))
  vim.bo[buffer].modifiable = false
  M.map_key(buffer, "q", "Close", function()
    M.close(buffer)
  end)
  return buffer
end

return M
