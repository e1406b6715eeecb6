-- Reading what the server keeps: originals, summaries, memory notes and its log.
local ask = require("compaction.ask")
local config = require("compaction.config")
local page = require("compaction.page")
local say = require("compaction.say")
local server = require("compaction.server")
local text = require("compaction.text")

local M = {}

local LEAD_BYTES = 24

---@param usage compaction.Usage
---@param id string
local function show_message(usage, id)
  ask.about(usage, "conversation/recall", { id = id }, function(result)
    local hit = result.hits[1]
    local heading = ("%s · %s · q closes"):format(hit.id, hit.role)
    page.show({ name = hit.id, text = hit.text, heading = heading, target = usage })
  end)
end

---An excerpt can be longer than a list's row, so the row begins shortly before the first word sought.
---@param excerpt string
---@param query string
---@return string
local function around_match(excerpt, query)
  local found = excerpt:lower():find(query:lower():match("%S+"), 1, true) or 1
  local start = found > LEAD_BYTES and excerpt:find("%s", found - LEAD_BYTES)
  return start and start < found and ("…" .. excerpt:sub(start)) or excerpt
end

---@param usage compaction.Usage
---@param query string
local function search(usage, query)
  ask.about(usage, "conversation/recall", { query = query }, function(result)
    if #result.hits == 0 then
      return say.info(("No message matches %s."):format(text.line(query, 50)))
    end
    vim.ui.select(result.hits, {
      prompt = "Messages:",
      kind = "compaction.recall",
      format_item = function(hit)
        local excerpt = text.line(around_match(hit.text, query), math.max(20, vim.o.columns - 22))
        return ("%-5s %-9s %s"):format(hit.id, hit.role, excerpt)
      end,
    }, function(hit)
      if hit then
        show_message(usage, hit.id)
      end
    end)
  end)
end

---@param usage compaction.Usage
---@param wanted? string An id or words to look for.
function M.recall(usage, wanted)
  if wanted and wanted:find("^m%d+$") then
    return show_message(usage, wanted)
  elseif wanted then
    return search(usage, wanted)
  end
  local default = vim.fn.expand("<cword>"):match("^m%d+$")
  vim.ui.input({ prompt = "Recall (words, or an id such as m41): ", default = default }, function(answer)
    if answer and answer:find("%S") then
      M.recall(usage, vim.trim(answer))
    end
  end)
end

---@param entry { id: string, kind: string, trigger: string, time: integer, tokensBefore: integer, tokensAfter: integer }
---@return string
local function describe(entry)
  local kind = entry.kind == "micro" and "microcompaction" or "summary"
  local by = entry.trigger == "auto" and "automatic " or ""
  return ("%s · %s%s · %s · %s"):format(entry.id, by, kind, text.change(entry), text.ago(entry.time))
end

---@param usage compaction.Usage
function M.history(usage)
  ask.about(usage, "compaction/history", {}, function(result)
    if #result.compactions == 0 then
      return say.info("This conversation has not been compacted.")
    end
    local newest_first = vim.iter(result.compactions):rev():totable()
    vim.ui.select(
      newest_first,
      { prompt = "Compactions:", kind = "compaction.history", format_item = describe },
      function(entry)
        if entry then
          page.show({
            name = entry.id .. ".md",
            text = entry.summary or ("Cleared, and kept for :Compaction recall: " .. table.concat(entry.cleared, ", ")),
            heading = describe(entry) .. " · q closes",
            filetype = "markdown",
            target = usage,
          })
        end
      end
    )
  end)
end

function M.memory()
  server.request(
    "conversation/memory",
    { workspace = server.workspace().uri },
    ask.reporting(function(memory)
      if not vim.uv.fs_stat(memory.path) then
        return say.info("No notes yet. The setting memoryFlushEnabled saves some as it compacts.")
      end
      -- Notes come from conversations, so they get no say in options and leave no copies.
      local buffer = vim.fn.bufadd(memory.path)
      vim.api.nvim_create_autocmd(
        "BufReadPre",
        { buffer = buffer, command = "setlocal nomodeline noswapfile noundofile" }
      )
      vim.cmd.sbuffer(buffer)
      vim.bo[buffer].buflisted = true
    end)
  )
end

---The server's lines from Neovim's LSP log.
function M.log()
  local path = vim.lsp.log.get_filename()
  local program = vim.fs.basename(config.options.cmd[1])
  local lines = vim.tbl_filter(function(line)
    return line:find(program, 1, true) ~= nil
  end, vim.uv.fs_stat(path) and vim.fn.readfile(path, "", -5000) or {})
  if #lines == 0 then
    return say.info("compaction-ls has logged nothing.")
  end
  page.show({ name = "log", text = table.concat(lines, "\n"), heading = path .. " · q closes" })
  vim.cmd("normal! G")
end

return M
