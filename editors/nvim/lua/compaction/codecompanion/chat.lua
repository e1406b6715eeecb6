-- Meters and compacts one CodeCompanion chat. The chat keeps its whole history; only its requests are compacted.
local Conversation = require("compaction.conversation")
local messages = require("compaction.codecompanion.messages")
local notify = require("compaction.notify")
local recall_tool = require("compaction.codecompanion.recall_tool")
local server = require("compaction.server")

-- CodeCompanion's callbacks are synchronous, so Neovim blocks for up to this long to get the context.
local CONTEXT_LIMIT_MS = 15000
-- This is long enough for the built-in summariser, and too short for the user to notice.
local SHORT_WAIT_MS = 300
-- In practice, the server's own deadline for a compaction ends this wait earlier.
local OVERFLOW_LIMIT_MS = 60 * 60 * 1000

---@class compaction.Chat
---@field conversation compaction.Conversation
---@field package chat table CodeCompanion's chat object.
---@field package seen_replies table<table, true> The assistant messages whose usage has already been sent.
---@field package model? table The model name and window size that were last sent to the server.
---@field package last_warning? string
local Chat = {}
Chat.__index = Chat

---@param chat table
---@return compaction.Chat
function Chat.new(chat)
  return setmetatable({
    chat = chat,
    conversation = Conversation.new({ name = ("codecompanion-%d-%d"):format(os.time(), chat.id), buffer = chat.bufnr }),
    seen_replies = setmetatable({}, { __mode = "k" }),
  }, Chat)
end

---Only chats with an HTTP adapter are compacted, because an agent behind an ACP adapter keeps its own context.
---The user can change the adapter at any time.
---@return boolean
function Chat:has_http_adapter()
  return self.chat.adapter.type == "http"
end

---Shows each error once, rather than at every step of a tool loop.
---@param err compaction.Error?
function Chat:warn_once(err)
  if err and err.message ~= self.last_warning then
    notify.warn("This chat is not being compacted: " .. err.message)
  end
  self.last_warning = err and err.message
end

function Chat:send_model_if_changed()
  local name = vim.tbl_get(self.chat, "settings", "model")
  local model = {
    model = type(name) == "string" and name or nil,
    contextWindow = require("codecompanion.adapters.shared").context_window(self.chat.adapter),
  }
  -- Only a change is sent, so that a window which the user has corrected stays.
  if not vim.deep_equal(model, self.model) then
    self.model = model
    local params = vim.tbl_extend("keep", model, { contextWindow = vim.NIL })
    self.conversation:request("conversation/update", params, function(err)
      self.model = not err and self.model or nil
    end)
  end
end

---Marks the new assistant messages as seen.
---@return table? usage What the provider reported for the last of them.
function Chat:take_new_usage()
  local tokens
  for _, message in ipairs(self.chat.messages) do
    if message.role == "llm" and not self.seen_replies[message] then
      self.seen_replies[message] = true
      tokens = vim.tbl_get(message, "_meta", "cumulative_tokens")
    end
  end
  return type(tokens) == "number" and { totalTokens = tokens } or nil
end

---@param callback? compaction.Callback
---@return fun() cancel
function Chat:sync(callback)
  self:send_model_if_changed()
  local history, failed_calls = messages.to_history(self.chat.messages)
  local extra = { usage = self:take_new_usage(), failedCalls = failed_calls }
  return self.conversation:sync(history, extra, function(err, result)
    -- `:Compaction delete` and `:Compaction window auto` make the server forget the window size, so it is sent again.
    if result and result.usage.windowSource == "assumed" and self.model and self.model.contextWindow then
      self.model = nil
      self:send_model_if_changed()
    end
    if callback then
      callback(err, result)
    else
      self:warn_once(err)
    end
  end)
end

---@param wait boolean
---@param limit_ms integer
---@return compaction.Error? err
---@return any context
function Chat:fetch_context(wait, limit_ms)
  return server.wait(function(callback)
    return self.conversation:context(callback, { wait = wait })
  end, limit_ms)
end

---Gets the context to send. It waits for a slow compaction only if the request would not fit without it.
---@return compaction.Error? err
---@return compaction.Context context
function Chat:context()
  local err = server.wait(function(callback)
    return self:sync(callback)
  end, CONTEXT_LIMIT_MS)
  local context
  if not err then
    err, context = self:fetch_context(false, CONTEXT_LIMIT_MS)
  end
  if context and context.usage.shouldCompact then
    local _, compacted = self:fetch_context(true, SHORT_WAIT_MS)
    if not compacted and context.usage.percent >= 100 then
      notify.info("The context is full. Waiting for compaction; CTRL-C sends it as it is.")
      _, compacted = self:fetch_context(true, OVERFLOW_LIMIT_MS)
    end
    context = compacted or context
  end
  return err, context
end

---@param payload { messages: compaction.ChatMessage[], tools: table[] } The request that is about to be sent.
function Chat:compact_payload(payload)
  local err, context = self:context()
  self:warn_once(err)
  if err then
    return
  end
  -- Otherwise Anthropic and OpenAI would compact the same history on their side.
  self.chat.adapter.opts.compaction = false
  if context.generation > 0 then
    payload.messages =
      messages.from_context(self.chat.messages, payload.messages, context, self.chat.adapter.roles.user)
    -- Summaries and placeholders tell the model to recall, so the request must offer that tool.
    payload.tools[1] = vim.tbl_extend("keep", payload.tools[1] or {}, { ["<tool>recall</tool>"] = recall_tool.SCHEMA })
  end
end

---A closed or cleared chat cannot come back, so its stored conversation is deleted too.
---@param callback? compaction.Callback
---@return fun() cancel
function Chat:delete_conversation(callback)
  self.model, self.conversation.generation = nil, nil
  return self.conversation:request("conversation/delete", {}, callback or function() end)
end

return Chat
