-- Meters and compacts one CodeCompanion chat. The chat keeps its whole history; only its requests shrink.
local Conversation = require("compaction.conversation")
local messages = require("compaction.codecompanion.messages")
local say = require("compaction.say")
local server = require("compaction.server")

-- CodeCompanion's callbacks cannot be resumed later, so a request has to wait for its context.
local CONTEXT_LIMIT_MS = 15000
-- Time for the built-in summariser, and too little to be felt.
local QUICK_LIMIT_MS = 300
-- The server's own deadline for a compaction ends this wait first.
local OVERFLOW_LIMIT_MS = 60 * 60 * 1000

---@class compaction.Chat
---@field conversation compaction.Conversation
---@field package chat table CodeCompanion's.
---@field package replies table<table, true> Those whose usage was reported.
---@field package model? table What the server was last told of the model.
---@field package complaint? string
local Chat = {}
Chat.__index = Chat

---@param chat table
---@return compaction.Chat
function Chat.new(chat)
  return setmetatable({
    chat = chat,
    conversation = Conversation.new({ name = ("codecompanion-%d-%d"):format(os.time(), chat.id), buffer = chat.bufnr }),
    replies = setmetatable({}, { __mode = "k" }),
  }, Chat)
end

---A chat can change its adapter. Agents behind ACP keep their context themselves.
---@return boolean
function Chat:is_ours()
  return self.chat.adapter.type == "http"
end

---Says a thing once, not at every step of a tool loop.
---@param err compaction.Error?
function Chat:complain(err)
  if err and err.message ~= self.complaint then
    say.warn("This chat is not being compacted: " .. err.message)
  end
  self.complaint = err and err.message
end

function Chat:describe_model()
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

---Notes the replies that are new.
---@return table? usage What the provider reported for the last of them.
function Chat:take_report()
  local tokens
  for _, message in ipairs(self.chat.messages) do
    if message.role == "llm" and not self.replies[message] then
      self.replies[message] = true
      tokens = vim.tbl_get(message, "_meta", "cumulative_tokens")
    end
  end
  return type(tokens) == "number" and { totalTokens = tokens } or nil
end

---@param callback? compaction.Callback
---@return fun() cancel
function Chat:sync(callback)
  self:describe_model()
  local history, failed_calls = messages.to_history(self.chat.messages)
  local extra = { usage = self:take_report(), failedCalls = failed_calls }
  return self.conversation:sync(history, extra, function(err, result)
    -- `:Compaction delete` and `:Compaction window auto` take away the window that the server was told.
    if result and result.usage.windowSource == "assumed" and self.model and self.model.contextWindow then
      self.model = nil
      self:describe_model()
    end
    if callback then
      callback(err, result)
    else
      self:complain(err)
    end
  end)
end

---@param wait boolean
---@param limit_ms integer
---@return compaction.Error? err
---@return any context
function Chat:fetch(wait, limit_ms)
  return server.wait(function(callback)
    return self.conversation:context(callback, { wait = wait })
  end, limit_ms)
end

---A slow compaction is waited for only when the request would not fit without it.
---@return compaction.Error? err
---@return compaction.Context context
function Chat:context()
  local err = server.wait(function(callback)
    return self:sync(callback)
  end, CONTEXT_LIMIT_MS)
  local context
  if not err then
    err, context = self:fetch(false, CONTEXT_LIMIT_MS)
  end
  if context and context.usage.shouldCompact then
    local _, compacted = self:fetch(true, QUICK_LIMIT_MS)
    if not compacted and context.usage.percent >= 100 then
      say.info("The context is full. Waiting for compaction; CTRL-C sends it as it is.")
      _, compacted = self:fetch(true, OVERFLOW_LIMIT_MS)
    end
    context = compacted or context
  end
  return err, context
end

---@param payload { messages: compaction.ChatMessage[] } The request that is about to leave.
function Chat:shrink(payload)
  local err, context = self:context()
  self:complain(err)
  if err then
    return
  end
  -- Otherwise Anthropic and OpenAI would compact the same history on their side.
  self.chat.adapter.opts.compaction = false
  if context.generation > 0 then
    payload.messages =
      messages.from_context(self.chat.messages, payload.messages, context, self.chat.adapter.roles.user)
  end
end

---A closed or cleared chat cannot come back, so the server's copy goes too.
---@param callback? compaction.Callback
---@return fun() cancel
function Chat:forget(callback)
  self.model, self.conversation.generation = nil, nil
  return self.conversation:request("conversation/delete", {}, callback or function() end)
end

return Chat
