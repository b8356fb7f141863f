# For each outcome type, a function from the model to a list with one entry for each treatment.
library(survival)

wald <- function(estimate, se, df = Inf) {
  half <- qt(0.975, df) * se
  list(estimate = estimate, se = se, ci_low = estimate - half, ci_high = estimate + half, p = 2 * pt(-abs(estimate) / se, df))
}

coefficients_of <- function(model, fit, covariance = vcov(fit), df = function(name) Inf) {
  lapply(paste0("arm", model$treatments), function(name) {
    list(frequentist = wald(coef(fit)[[name]], sqrt(covariance[name, name]), df(name)))
  })
}

limits <- function(row) c(row$ci_low, row$ci_high)
agree <- function(ours, theirs, tolerance) stopifnot(abs(ours - theirs) < tolerance)

# Miettinen and Nurminen's statistic (Stat Med 1985;4:213) for treated = shift + ratio * control. The treated arm is first.
score_statistic <- function(risks, sizes, shift, ratio, inflation) {
  both <- function(control) c(shift + ratio * control, control)
  slope <- function(control) sum(c(ratio, 1) * sizes * (risks - both(control)) / (both(control) * (1 - both(control))))
  allowed <- c(max(0, -shift / ratio) + 1e-12, min(1, (1 - shift) / ratio) - 1e-12)
  fitted <- both(uniroot(slope, allowed, tol = 1e-14)$root)
  (risks[1] - shift - ratio * risks[2]) / sqrt(inflation * sum(c(1, ratio^2) * fitted * (1 - fitted) / sizes))
}

# The delta method's estimate and SE, with the score interval and test. An arm's size is that of a binomial share with
# the same variance, and both sizes are then scaled so that the comparison has its own variance.
compare_risks <- function(risks, covariance, on_logs, inflation) {
  estimate <- if (on_logs) log(risks[1] / risks[2]) else risks[1] - risks[2]
  slopes <- if (on_logs) c(1, -1) / risks else c(1, -1)
  variance <- drop(slopes %*% covariance %*% slopes)
  sizes <- risks * (1 - risks) / diag(covariance) * sum(slopes^2 * diag(covariance)) / variance
  z <- function(effect) {
    score_statistic(risks, sizes, shift = if (on_logs) 0 else effect, ratio = if (on_logs) exp(effect) else 1, inflation)
  }
  limit <- function(share) uniroot(function(x) z(x) + qnorm(share), estimate + c(-4, 4) * sqrt(variance), tol = 1e-12)$root
  list(estimate = estimate, se = sqrt(variance), ci_low = limit(0.025), ci_high = limit(0.975), p = 2 * pnorm(-abs(z(0))))
}

# The two arms' risks if everyone analysed had been in them, and their covariance.
standardised_risks <- function(fit, data, arms) {
  each <- sapply(arms, function(name) {
    data$arm[] <- name
    x <- model.matrix(formula(fit), data)
    risk <- plogis(drop(x %*% coef(fit)))
    c(mean(risk), colMeans(x * risk * (1 - risk)))
  })
  list(risks = unname(each[1, ]), covariance = unname(t(each[-1, ]) %*% vcov(fit) %*% each[-1, ]))
}

binary <- function(model) {
  data <- model$data
  fit <- glm(model$formula, binomial, data, control = list(epsilon = 1e-13, maxit = 100))
  Map(function(row, treatment) {
    arms <- c(treatment, levels(data$arm)[1])
    n <- table(data$arm)[arms]
    events <- tapply(data$y, data$arm, sum)[arms]
    found <- standardised_risks(fit, data, arms)
    compare <- function(on_logs, inflation = sum(n) / (sum(n) - 1)) {
      compare_risks(found$risks, found$covariance, on_logs, inflation)
    }
    if (!model$adjusted) {
      agree(limits(compare(FALSE)), DescTools::BinomDiffCI(events[1], n[1], events[2], n[2], method = "mn")[2:3], 1e-6)
      # Koopman's interval is the same but for the factor N / (N - 1).
      koopman <- DescTools::BinomRatioCI(events[1], n[1], events[2], n[2], method = "koopman", tol = 1e-10)
      agree(exp(limits(compare(TRUE, 1))), koopman[2:3], 1e-5)
    }
    c(row, list(risk_difference = compare(FALSE), risk_ratio = compare(TRUE)))
  }, coefficients_of(model, fit), model$treatments)
}

ordinal <- function(model) coefficients_of(model, ordinal::clm(model$formula, data = model$data, gradTol = 1e-10))

# glm.nb's own covariance takes theta as known. This one inverts the observed information of all parameters.
count <- function(model) {
  data <- model$data
  fit <- MASS::glm.nb(update(model$formula, ~ . + offset(log(exposure))), data, control = glm.control(1e-12, 100))
  x <- model.matrix(fit)
  loss <- function(p) -sum(dnbinom(data$y, size = exp(p[1]), mu = data$exposure * exp(x %*% p[-1]), log = TRUE))
  covariance <- solve(numDeriv::hessian(loss, c(log(fit$theta), coef(fit))))[-1, -1]
  coefficients_of(model, fit, structure(covariance, dimnames = dimnames(vcov(fit))))
}

# HC2's variance is a quadratic form in the residuals. Satterthwaite's degrees of freedom match its mean and variance
# when each arm has its own residual variance (Imbens and Kolesár, Rev Econ Stat 2016;98:701).
hc2_df <- function(fit, arm, name) {
  x <- model.matrix(fit)
  influence <- solve(crossprod(x), t(x))
  to_residuals <- diag(nrow(x)) - x %*% influence
  variances <- ave(resid(fit)^2, arm) / ave(diag(to_residuals), arm)
  form <- crossprod(sqrt(variances) * t(influence[name, ] / sqrt(diag(to_residuals)) * to_residuals))
  sum(diag(form))^2 / sum(form^2)
}

continuous <- function(model) {
  data <- model$data
  fit <- lm(model$formula, data)
  if (isTRUE(model$keys$equal_variances)) return(coefficients_of(model, fit, df = function(name) fit$df.residual))
  found <- coefficients_of(model, fit, sandwich::vcovHC(fit, "HC2"), function(name) hc2_df(fit, data$arm, name))
  by_arm <- split(data$y, data$arm)
  if (!model$adjusted)
    for (j in seq_along(found)) agree(limits(found[[j]]$frequentist), t.test(by_arm[[j + 1]], by_arm[[1]])$conf.int, 1e-8)
  found
}

survival <- function(model) {
  data <- model$data
  fit <- coxph(update(model$formula, Surv(time, y) ~ .), data, ties = "efron", model = TRUE)
  found <- lapply(coefficients_of(model, fit), c, zph = cox.zph(fit)$table["arm", "chisq"])
  if (model$adjusted) return(found)
  means <- summary(survfit(Surv(time, y) ~ arm, data), rmean = model$keys$horizon)$table
  lapply(seq_along(found), function(j) {
    pair <- c(1, j + 1)
    c(found[[j]], list(
      rmst_difference = wald(diff(means[pair, "rmean"])[[1]], sqrt(sum(means[pair, "se(rmean)"]^2))),
      log_rank = survdiff(Surv(time, y) ~ arm, data[as.integer(data$arm) %in% pair, ])$chisq
    ))
  })
}

frequentist <- list(binary = binary, ordinal = ordinal, count = count, continuous = continuous, survival = survival)
