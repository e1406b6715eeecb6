-- The summary as a buffer: writing it applies it.
local ask = require("compaction.ask")
local compact = require("compaction.actions.compact")
local page = require("compaction.page")
local say = require("compaction.say")
local server = require("compaction.server")
local text = require("compaction.text")

local M = {}

local APPLY_LIMIT_MS = 30000

---@type table<integer, fun()> What applies each open preview, by its buffer.
local previews = {}

---Waits for the reply, so that `:wq` keeps the buffer and its edits when applying fails.
---@param buffer integer
---@param usage compaction.Usage
---@param preview_id string
local function apply(buffer, usage, preview_id)
  local body = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
  local err, outcome = server.wait(function(callback)
    return server.request("compaction/apply", ask.addressed(usage, { previewId = preview_id, body = body }), callback)
  end, APPLY_LIMIT_MS)
  local is_applied = not err and outcome.status == "compacted"
  vim.bo[buffer].modified = not is_applied
  vim.schedule(function()
    if is_applied then
      page.close(buffer)
    end
    if err then
      say.error(err.message)
    else
      compact.conclude(usage, outcome)
    end
  end)
end

---@param usage compaction.Usage
---@param outcome compaction.Outcome
local function open(usage, outcome)
  local buffer = page.open({
    name = "preview.md",
    text = outcome.body,
    heading = ("Preview: %s · :w applies · :q! discards"):format(text.change(outcome)),
    filetype = "markdown",
    target = usage,
  })
  vim.bo[buffer].buftype = "acwrite"
  -- So that ZZ applies an unedited summary, and :q does not drop one by accident.
  vim.bo[buffer].modified = true
  previews[buffer] = function()
    apply(buffer, usage, outcome.previewId)
  end
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buffer,
    callback = function(event)
      if event.match == vim.api.nvim_buf_get_name(buffer) then
        previews[buffer]()
      else
        say.warn("Only :w applies a preview. To keep a copy, yank it into a file.")
      end
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      previews[buffer] = nil
    end,
  })
  say.warnings(outcome)
end

---@param usage compaction.Usage
---@param instructions? string
function M.preview(usage, instructions)
  ask.run(usage, { preview = true, instructions = instructions }, function(outcome)
    if outcome.status == "preview" then
      open(usage, outcome)
    else
      compact.conclude(usage, outcome)
    end
  end)
end

---@param action fun(buffer: integer)
---@return fun()
local function on_preview(action)
  return function()
    local current = vim.api.nvim_get_current_buf()
    local buffer = previews[current] and current or table.maxn(previews)
    if previews[buffer] then
      action(buffer)
    else
      say.info("No preview is open. :Compaction preview makes one.")
    end
  end
end

M.apply = on_preview(function(buffer)
  previews[buffer]()
end)

M.discard = on_preview(page.close)

return M
