-- The floating window with a conversation's usage. It stays current while it is open.
local buffers = require("compaction.buffers")
local details_lines = require("compaction.details.lines")
local state = require("compaction.state")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("compaction.details")
local MARGIN = " "
-- Keys and their subcommands, in the rows in which they are listed.
local KEYS = {
  { { "c", "compact" }, { "p", "preview" }, { "m", "microcompact" }, { "u", "undo" } },
  { { "h", "history" }, { "o", "choose" }, { "w", "window" }, { "r", "resume" } },
}

---@return compaction.Chunk[][]
local function key_legend()
  local lines = { {} }
  for _, row in ipairs(KEYS) do
    local line = {}
    for _, key in ipairs(row) do
      vim.list_extend(line, { { key[1], "CompactionKey" }, { (" %-15s"):format(key[2]), "CompactionMuted" } })
    end
    line[#line][1] = line[#line][1]:gsub(" +$", "")
    table.insert(lines, line)
  end
  return lines
end

---@param buffer integer
---@param usage compaction.Usage
local function draw(buffer, usage)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  local lines, marks = {}, {}
  for row, chunks in ipairs(vim.list_extend(details_lines.build(usage), key_legend())) do
    lines[row] = MARGIN
    for _, chunk in ipairs(chunks) do
      local start = #lines[row]
      lines[row] = lines[row] .. chunk[1]
      table.insert(marks, { row - 1, start, { end_col = #lines[row], hl_group = chunk[2] } })
    end
  end
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, unpack(mark))
  end
  vim.bo[buffer].modifiable = false
end

---@param rows integer
---@return vim.api.keyset.win_config
local function centred_position(rows)
  local width = math.max(1, math.min(details_lines.WIDTH + 2 * #MARGIN, vim.o.columns - 2))
  local height = math.max(1, math.min(rows, vim.o.lines - 4))
  return {
    relative = "editor",
    width = width,
    height = height,
    row = math.floor((vim.o.lines - height - 4) / 2),
    col = math.floor((vim.o.columns - width - 2) / 2),
  }
end

---@param usage compaction.Usage
---@param run fun(subcommand: string, usage: compaction.Usage)
function M.open(usage, run)
  local buffer = buffers.create_scratch()
  state.bind_buffer(buffer, usage)
  local frame = { style = "minimal", title = " Context ", border = vim.o.winborder == "" and "rounded" or nil }
  local window = vim.api.nvim_open_win(buffer, true, vim.tbl_extend("force", centred_position(1), frame))
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent = true, true, true
  vim.bo[buffer].filetype = "compaction"

  local function close()
    buffers.close(buffer)
  end
  buffers.map_key(buffer, "q", "Close", close)
  buffers.map_key(buffer, "<Esc>", "Close", close)
  for key in vim.iter(KEYS):flatten() do
    buffers.map_key(buffer, key[1], ":Compaction " .. key[2], function()
      close()
      run(key[2], usage)
    end)
  end

  ---@return boolean is_closed
  local function refresh()
    local now = state.get(usage)
    if not now or not vim.api.nvim_win_is_valid(window) then
      close()
      return true
    end
    usage = now
    draw(buffer, usage)
    vim.api.nvim_win_set_config(window, centred_position(vim.api.nvim_win_text_height(window, {}).all))
    return false
  end
  refresh()
  vim.api.nvim_create_autocmd("User", { pattern = "CompactionUpdate", callback = refresh })
  vim.api.nvim_create_autocmd("VimResized", { callback = refresh })
  vim.api.nvim_create_autocmd("WinLeave", { buffer = buffer, callback = vim.schedule_wrap(close) })
end

return M
