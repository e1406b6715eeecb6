-- Finding and reading a conversation's original messages.
local buffers = require("compaction.buffers")
local format = require("compaction.format")
local notify = require("compaction.notify")
local prompt = require("compaction.prompt")
local requests = require("compaction.requests")

local M = {}

local BYTES_BEFORE_MATCH = 24

---@param usage compaction.Usage
---@param id string
local function show_message(usage, id)
  requests.send(usage, "conversation/recall", { id = id }, function(result)
    local hit = result.hits[1]
    for _, attachment in ipairs(vim.list_extend(hit.images or {}, hit.files or {})) do
      hit.text = ("%s\nAttachment: %s"):format(hit.text, attachment.path or attachment.url)
    end
    local heading = ("%s · %s"):format(hit.id, hit.role)
    buffers.open_read_only({ name = hit.id, text = hit.text, heading = heading, address = usage })
  end)
end

---An excerpt can be longer than a row of the list, so the row begins shortly before the query's first word.
---@param excerpt string
---@param query string
---@return string
local function around_match(excerpt, query)
  local found = excerpt:lower():find(query:lower():match("%S+"), 1, true) or 1
  local start = found > BYTES_BEFORE_MATCH and excerpt:find("%s", found - BYTES_BEFORE_MATCH)
  return start and start < found and ("…" .. excerpt:sub(start)) or excerpt
end

---@param usage compaction.Usage
---@param query string
local function search(usage, query)
  requests.send(usage, "conversation/recall", { query = query }, function(result)
    if #result.hits == 0 then
      return notify.info(("%s: No message matches."):format(usage.description.label))
    end
    prompt.select(result.hits, {
      prompt = ("Messages of %s:"):format(usage.description.label),
      kind = "compaction.recall",
      format_item = function(hit)
        local excerpt = format.one_line(around_match(hit.text, query), math.max(20, vim.o.columns - 22))
        return ("%-5s %-9s %s"):format(hit.id, hit.role, excerpt)
      end,
    }, function(hit)
      show_message(usage, hit.id)
    end)
  end)
end

---@param usage compaction.Usage
---@param wanted? string An id or words to look for.
function M.recall(usage, wanted)
  if wanted and wanted:find("^[mM]%d+$") then
    return show_message(usage, wanted:lower())
  elseif wanted then
    return search(usage, wanted)
  end
  local default = vim.fn.expand("<cword>"):match("^m%d+$")
  prompt.input({ prompt = "Recall (words, or an id such as m41): ", default = default }, function(answer)
    M.recall(usage, answer)
  end)
end

return M
