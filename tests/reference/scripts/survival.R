# The expected values of tests/models/test_survival.py. Run from the repository root, with the project's Python on the path.
library(survival)
options(digits = 7)

simulated <- function(name) {
  code <- sprintf("import simulated_survival as s; print(s.%s().to_csv(index=False))", name)
  read.csv(text = system2("python", c("-c", shQuote(code)), stdout = TRUE, env = "PYTHONPATH=tests"))
}

difference <- function(estimates, ses) {
  se <- sqrt(sum(ses^2))
  estimate <- unname(diff(estimates))
  c(estimate = estimate, se = se, lower = estimate - qnorm(0.975) * se, upper = estimate + qnorm(0.975) * se,
    p = 2 * pnorm(-abs(estimate) / se))
}

kaplan_meier <- function(rows, horizon) {
  fit <- survfit(Surv(time, y) ~ arm, rows)
  at <- summary(fit, times = horizon)
  means <- summary(fit, rmean = horizon)$table
  list(risks = 1 - at$surv, risk_difference = difference(1 - at$surv, at$std.err),
       rmst_difference = difference(means[, "rmean"], means[, "se(rmean)"]))
}

standardised <- function(rows, covariates, horizon) {
  fit <- coxph(reformulate(c(covariates, "strata(arm)"), "Surv(time, y)"), rows, model = TRUE)
  sapply(sort(unique(rows$arm)), function(each) {
    curves <- survfit(fit, newdata = transform(rows, arm = each), se.fit = FALSE)
    risks <- 1 - summary(curves, times = horizon)$surv
    c(risk = mean(risks), rmst = mean(summary(curves, rmean = horizon)$table[, "rmean"]))
  })
}

show <- function(title, value) {
  cat("\n##", title, "\n")
  print(value)
}

veterans <- transform(veteran, arm = trt, y = status)
crossing <- simulated("crossing")
show("veterans at 90", kaplan_meier(veterans, 90))
show("veterans at 365", kaplan_meier(veterans, 365))
show("veterans, adjusted", standardised(veterans, c("karno", "age", "celltype"), 365))
show("crossing at 12", kaplan_meier(crossing, 12))
show("crossing, adjusted", standardised(crossing, "x", 12))
set.seed(1)
resampled <- replicate(1000, {
  # As standardised(), by way of the baselines, which is far quicker.
  rows <- crossing[sample(nrow(crossing), replace = TRUE), ]
  fit <- coxph(Surv(time, y) ~ x + strata(arm), rows, model = TRUE)
  baselines <- subset(basehaz(fit, centered = FALSE), time <= 12)
  both <- sapply(split(baselines, baselines$strata), function(own) {
    curve <- rowMeans(exp(-outer(c(0, own$hazard), exp(coef(fit) * rows$x))))
    c(risk = 1 - tail(curve, 1), rmst = sum(curve * diff(c(0, own$time, 12))))
  })
  both[, 2] - both[, 1]
})
show("crossing, adjusted: bootstrap SEs of the differences", apply(resampled, 1, sd))

near <- simulated("near_ties")
show("near ties: hazard ratio", exp(coef(coxph(Surv(time, y) ~ arm, near))))
show("near ties: log-rank", survdiff(Surv(time, y) ~ arm, transform(near, time = round(time, 1)))$chisq)
show("near ties at 0.3", kaplan_meier(transform(near, time = round(time, 1)), 0.3)$risks)

show("colon: medians", survfit(Surv(time, status) ~ rx, colon, subset = etype == 2))
show("veterans: medians", survfit(Surv(time, y) ~ arm, veterans))
