-- What CodeCompanion loads for `extensions = { compaction = {} }`. See :help compaction-codecompanion.
local Chat = require("compaction.codecompanion.chat")
local recall_tool = require("compaction.codecompanion.recall_tool")
local server = require("compaction.server")

local M = {}

local EXIT_LIMIT_MS = 2000

---@type table<integer, compaction.Chat> By the chat's buffer.
local chats = {}

---@param buffer integer
local function attach(buffer)
  local chat = require("codecompanion").buf_get_chat(buffer)
  local metered = Chat.new(chat)
  chats[buffer] = metered
  local function sync()
    if metered:has_http_adapter() then
      metered:sync()
    end
  end
  chat:add_callback("on_checkpoint", sync)
  chat:add_callback("on_submitted", function(_, event)
    if metered:has_http_adapter() then
      metered:compact_payload(event.payload)
    end
  end)
  sync()
end

---@param buffer integer
local function detach(buffer)
  if chats[buffer] then
    chats[buffer]:delete_conversation()
    chats[buffer] = nil
  end
end

function M.setup()
  local settings = require("codecompanion.config").interactions.chat
  settings.opts.context_management.enabled = false
  settings.tools.recall = {
    description = "Read messages that were summarised or cleared",
    callback = function()
      return recall_tool.new(function(chat)
        return chats[chat.bufnr].conversation
      end)
    end,
  }

  local group = vim.api.nvim_create_augroup("compaction.codecompanion", {})
  ---@param event string
  ---@param handle fun(buffer: integer)
  local function on(event, handle)
    vim.api.nvim_create_autocmd("User", {
      group = group,
      pattern = "CodeCompanion" .. event,
      callback = function(fired)
        handle(fired.data.bufnr)
      end,
    })
  end
  on("ChatCreated", attach)
  on("ChatClosed", detach)
  on("ChatCleared", function(buffer)
    if chats[buffer] then
      chats[buffer]:delete_conversation()
    end
  end)
  server.before_exit.codecompanion = function()
    for _, chat in pairs(chats) do
      server.wait(function(callback)
        return chat:delete_conversation(callback)
      end, EXIT_LIMIT_MS)
    end
  end
end

return M
