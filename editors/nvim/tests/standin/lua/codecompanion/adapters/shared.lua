return {
  context_window = function(adapter)
    return adapter.window
  end,
}
