# The rows that the tests get from tests/public_data.py. Labels lose their outer blanks, and only empty cells are missing.
public_data <- function(package, item, ...) {
  code <- sprintf("import public_data; print(public_data.load('%s', '%s').to_csv(index=False))", package, item)
  lines <- system2("python", c("-c", shQuote(code)), stdout = TRUE, env = "PYTHONPATH=tests")
  read.csv(text = gsub(" *, *", ",", lines), na.strings = "", check.names = FALSE, ...)
}
