---@meta
-- What the server sends, as far as the plugin reads it. docs/protocol.md is the reference.

---@class compaction.ConversationAddress
---@field workspace string A folder's URI.
---@field conversation string

---@class compaction.Usage: compaction.ConversationAddress
---@field title string
---@field source string
---@field model? string
---@field usedTokens integer
---@field contextWindow integer
---@field windowSource "set"|"reported"|"assumed"
---@field percent integer
---@field thresholdPercent integer
---@field shouldCompact boolean
---@field level "ok"|"warning"|"critical"
---@field basis "reported"|"estimated"
---@field breakdown table<string, integer>
---@field reclaimableTokens integer
---@field phase string
---@field compactions integer
---@field followed boolean
---@field lastActive integer Milliseconds since the epoch; 0 for a fork that waits to be resumed.
---@field warnings? string[] Problems in a followed transcript.
---@field pendingFork? { tokensAfter: integer }
---@field continuedIn? string The newest conversation of its chain of forks.
---@field description compaction.Description

---@class compaction.Description
---@field title string
---@field label string
---@field facts string
---@field size string
---@field parts { name: string, tokens: integer }[]
---@field notes compaction.Notice[]
---@field activity? string
---@field jobs ("auto"|"manual")[]

---@class compaction.Notice: compaction.ConversationAddress
---@field kind string
---@field message string
---@field actions { command: string, params?: table }[]

---@class compaction.SizeChange
---@field tokensBefore integer
---@field tokensAfter integer

---@class compaction.Outcome: compaction.SizeChange
---@field status string
---@field previewId string
---@field body string

---@class compaction.HistoryEntry: compaction.SizeChange
---@field id string
---@field trigger string
---@field time integer
---@field summarizer? "builtin"|"model"|"agent"

---@class compaction.Context
---@field messages table[]
---@field ids string[]
---@field generation integer
---@field usage compaction.Usage
---@field warnings string[]

---@alias compaction.Error lsp.ResponseError|{ message: string }

---@alias compaction.Callback fun(err: compaction.Error?, result: any)

---A piece of text and its highlight group.
---@alias compaction.Chunk [string, string?]
