-- Adds, shows and removes pins: text that every summary keeps word for word.
local buffers = require("compaction.buffers")
local format = require("compaction.format")
local notify = require("compaction.notify")
local prompt = require("compaction.prompt")
local requests = require("compaction.requests")

local M = {}

---@param range? [integer, integer]
---@return string?
local function selected_text(range)
  local mode = vim.fn.mode()
  if mode:find("^[vV\22]") then
    local lines = vim.fn.getregion(vim.fn.getpos("v"), vim.fn.getpos("."), { type = mode })
    vim.cmd("normal! " .. vim.keycode("<Esc>"))
    return table.concat(lines, "\n")
  elseif not range then
    return nil
  end
  -- A range has only line numbers. If it came from a visual selection, the marks also give the columns.
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if first[2] == range[1] and last[2] == range[2] and vim.fn.visualmode() ~= "" then
    return table.concat(vim.fn.getregion(first, last, { type = vim.fn.visualmode() }), "\n")
  end
  return table.concat(vim.api.nvim_buf_get_lines(0, range[1] - 1, range[2], false), "\n")
end

---@param usage compaction.Usage
---@param typed? string
---@param call { range?: [integer, integer] }
function M.pin(usage, typed, call)
  local text = typed or selected_text(call.range)
  if text then
    return requests.send(usage, "conversation/pin", { text = text })
  end
  prompt.input({ prompt = "Pin: " }, function(answer)
    M.pin(usage, answer, call)
  end)
end

---@param usage compaction.Usage
---@param chosen { id: string, text: string }
local function show_or_unpin(usage, chosen)
  notify.clear_message_area()
  vim.ui.select({ "Show", "Unpin" }, { prompt = format.one_line(chosen.text, 70) }, function(action)
    if action == "Show" then
      buffers.open_read_only({ name = "pin", text = chosen.text, heading = "Pin", address = usage })
    elseif action == "Unpin" then
      requests.send(usage, "conversation/unpin", { id = chosen.id })
    end
  end)
end

---@param usage compaction.Usage
function M.manage(usage)
  requests.send(usage, "conversation/update", {}, function(result)
    if #result.pins == 0 then
      return notify.info(usage.description.label .. " has no pins. :Compaction pin adds one.")
    end
    prompt.select(result.pins, {
      prompt = ("Pins of %s:"):format(usage.description.label),
      kind = "compaction.pin",
      format_item = function(item)
        return (item.byModel and "(the model's note) " or "") .. format.one_line(item.text, 55)
      end,
    }, function(chosen)
      show_or_unpin(usage, chosen)
    end)
  end)
end

return M
