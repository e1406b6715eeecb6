-- Text that every summary keeps word for word.
local ask = require("compaction.ask")
local page = require("compaction.page")
local prompt = require("compaction.prompt")
local say = require("compaction.say")
local text = require("compaction.text")

local M = {}

---@param range? [integer, integer]
---@return string?
local function selection(range)
  local mode = vim.fn.mode()
  if mode:find("^[vV\22]") then
    local lines = vim.fn.getregion(vim.fn.getpos("v"), vim.fn.getpos("."), { type = mode })
    vim.cmd("normal! " .. vim.keycode("<Esc>"))
    return table.concat(lines, "\n")
  elseif not range then
    return nil
  end
  -- A range holds whole lines; where it came from a selection, the marks know the columns.
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if first[2] == range[1] and last[2] == range[2] and vim.fn.visualmode() ~= "" then
    return table.concat(vim.fn.getregion(first, last, { type = vim.fn.visualmode() }), "\n")
  end
  return table.concat(vim.api.nvim_buf_get_lines(0, range[1] - 1, range[2], false), "\n")
end

---@param usage compaction.Usage
---@param words? string
local function pin(usage, words)
  if words and words:find("%S") then
    ask.about(usage, "conversation/pin", { text = words }, function()
      say.info("Pinned. Every summary from now on keeps it.")
    end)
  elseif words then
    say.info("There is no text to pin.")
  end
end

---@param usage compaction.Usage
---@param typed? string
---@param range? [integer, integer]
function M.pin(usage, typed, range)
  local words = typed or selection(range)
  if words then
    return pin(usage, words)
  end
  vim.ui.input({ prompt = "Pin: " }, function(answer)
    pin(usage, answer)
  end)
end

---@param usage compaction.Usage
---@param chosen { id: string, text: string }
local function manage(usage, chosen)
  say.make_room()
  vim.ui.select({ "Show", "Unpin" }, { prompt = text.line(chosen.text, 70) }, function(action)
    if action == "Show" then
      page.show({ name = "pin", text = chosen.text, heading = "Pin", target = usage })
    elseif action == "Unpin" then
      ask.about(usage, "conversation/unpin", { id = chosen.id }, function()
        say.info("Unpinned.")
      end)
    end
  end)
end

---@param usage compaction.Usage
function M.pins(usage)
  ask.about(usage, "conversation/update", {}, function(result)
    if #result.pins == 0 then
      return say.info("Nothing is pinned. :Compaction pin adds text or the selection.")
    end
    prompt.select(result.pins, {
      prompt = "Pins:",
      kind = "compaction.pin",
      format_item = function(item)
        return text.line(item.text, 70)
      end,
    }, function(chosen)
      manage(usage, chosen)
    end)
  end)
end

return M
