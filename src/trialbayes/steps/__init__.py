"""One small read-call-write module for each rule, with a function `run(request)`."""
