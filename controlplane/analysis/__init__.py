"""Works out what a tool call would do, without running it. `calls.analyse` is the way in."""
