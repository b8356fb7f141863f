# Writes tests/reference/expected.json. Every effect is on the link scale, and each arm is compared with control.
for (file in c("public_data", "real_trials/analyses", "real_trials/frequentist", "real_trials/posterior"))
  source(sprintf("tests/reference/scripts/%s.R", file))

# The complete cases, as a formula and its rows. The first level of `arm` is the control.
analysed <- function(rows, trial, keys) {
  for (column in names(trial$where)) rows <- rows[rows[[column]] == trial$where[[column]], ]
  y <- sub("[.]0$", "", rows[[keys$column]])  # pandas writes 1.0 for 1 in a column with gaps
  data <- data.frame(
    arm = relevel(factor(rows[[trial$arm$column]]), as.character(trial$arm$control)),
    y = switch(keys$type, binary = , survival = as.numeric(y == keys$event), ordinal = ordered(y, keys$levels), as.numeric(y))
  )
  for (key in intersect(c("time", "exposure"), names(keys))) data[[key]] <- as.numeric(rows[[keys[[key]]]])
  if (keys$type == "count" && is.null(keys$exposure)) data$exposure <- 1
  for (column in keys$covariates) data[[column]] <- as.numeric(rows[[column]])
  for (column in keys$factors) data[[column]] <- factor(rows[[column]])
  data <- droplevels(na.omit(data))
  terms <- c("arm", keys$covariates, keys$factors)
  list(data = data, formula = reformulate(terms, "y"), keys = keys, adjusted = length(terms) > 1,
       treatments = levels(data$arm)[-1])
}

answers <- function(model, with_posteriors) {
  found <- lapply(frequentist[[model$keys$type]](model), function(own) c(list(n = nrow(model$data)), own))
  if (with_posteriors) found <- Map(c, found, posteriors(model))
  setNames(found, model$treatments)
}

solved <- function(analysis) {
  set.seed(1)
  rows <- public_data(analysis$package, analysis$item, colClasses = "character")
  main <- analysis$trial$outcomes$main
  expected <- lapply(c(list(primary = list()), main$variants), function(changes) {
    answers(analysed(rows, analysis$trial, modifyList(main, changes)), analysis$with_posteriors)
  })
  c(analysis[c("package", "item", "citation", "trial")], list(expected = expected))
}

lines <- sapply(analyses, function(analysis) jsonlite::toJSON(solved(analysis), auto_unbox = TRUE, digits = I(6)))
writeLines(c("{", paste0('"', names(lines), '": ', lines, collapse = ",\n"), "}"), "tests/reference/expected.json")
