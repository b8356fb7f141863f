# Writes frames.RData and frame.rds, whose rows are invented. The attributes are those that haven and tibble set.
n <- 40
rows <- data.frame(
  id = seq_len(n),
  arm = factor(rep(c("a", "b"), each = n / 2), levels = c("b", "a", "unused")),
  y = c(rep(TRUE, 8), rep(FALSE, 11), NA, rep(TRUE, 4), rep(FALSE, 16)),
  town = rep(c("Zürich", NA, "Genève", "Zürich"), n / 4),
  start = as.Date("2024-01-30") + seq_len(n)
)
rows$seen <- as.POSIXct(format(rows$start + 2 * rows$id), tz = "Europe/London")
rows$local <- structure(rows$seen, tzone = "")
rows$stay <- as.difftime(rows$id / 2, units = "weeks")
rows$coded <- structure(
  ifelse(is.na(rows$y), -9, 2 - rows$y),
  labels = c(Yes = 1, No = 2, Refused = -9), na_values = -9,
  class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double")
)
tagged <- readBin(as.raw(c(0xA2, 0x07, 0, 0, 0x61, 0, 0xF0, 0x7F)), "double", endian = "little")
rows$flag <- ifelse(is.na(rows$y), tagged, ifelse(rows$y, 1, NA_real_))
rows$nested <- lapply(seq_len(n), seq_len)
class(rows) <- c("tbl_df", "tbl", "data.frame")
codebook <- data.frame(name = names(rows))
helper <- function(x) x
saveRDS(rows, "frame.rds")
save(codebook, rows, helper, file = "frames.RData", compress = "xz")
