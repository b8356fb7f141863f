# Expected values of tests/models/test_continuous.py and test_visits.py. Run from the repository's root, with the
# project's Python on the PATH.
suppressMessages({library(nlme); library(lmerTest); library(emmeans); library(sandwich); library(glmmTMB)})
options(digits = 8)
simulated <- function(name) {
  rows <- read.csv(text = system2("python", c("tests/simulated_scores.py", name), stdout = TRUE))
  for (column in intersect(c("arm", "f", "site", "pair"), names(rows))) rows[[column]] <- factor(rows[[column]])
  rows
}
long <- function(rows, visits = c("v1", "v2", "v3")) {
  rows$id <- seq_len(nrow(rows))
  rows <- reshape(rows, direction = "long", varying = visits, v.names = "y", timevar = "t", idvar = "id")
  rows <- rows[!is.na(rows$y), ]
  rows$visit <- factor(rows$t)
  rows[order(rows$id, rows$t), ]
}
show <- function(label, values) cat(label, ":", format(unlist(values)), "\n")
exact <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-12))

# Satterthwaite's degrees of freedom from the whole covariance matrix `v(theta)` and numerical derivatives of REML.
by_definition <- function(y, x, v, start, contrasts) {
  at <- function(theta) {
    root <- chol(v(theta))
    fit <- lm.fit(backsolve(root, x, transpose = TRUE), backsolve(root, y, transpose = TRUE))
    r <- qr.R(fit$qr)
    list(beta = fit$coefficients, covariance = chol2inv(r),
         loss = sum(log(diag(root))) + sum(log(abs(diag(r)))) + sum(fit$residuals^2) / 2)
  }
  loss <- function(theta) tryCatch(at(theta)$loss, error = function(e) 1e10)
  theta <- nlminb(start, loss, control = list(rel.tol = 1e-14))$par
  information <- numDeriv::hessian(loss, theta, method.args = list(d = 0.01))
  for (name in names(contrasts)) {
    weights <- as.numeric(colnames(x) %in% contrasts[[name]])
    variance <- function(theta) drop(weights %*% at(theta)$covariance %*% weights)
    slope <- numDeriv::grad(variance, theta)
    df <- 2 * variance(theta)^2 / drop(slope %*% solve(information, slope))
    show(paste("  by definition,", name), c(sum(weights * at(theta)$beta), sqrt(variance(theta)), df))
  }
}

cat("Least squares: estimate, SE, df\n")
d <- simulated("lopsided")
fit <- lm(y ~ arm + x + f, d)
show("classical", c(coef(summary(fit))["arm1", 1:2], fit$df.residual))
x <- model.matrix(fit)
residual <- diag(nrow(x)) - x %*% solve(crossprod(x), t(x))
variances <- (tapply(resid(fit)^2, d$arm, sum) / tapply(diag(residual), d$arm, sum))[d$arm]
product <- (solve(crossprod(x), t(x))["arm1", ]^2 / diag(residual)) * (residual %*% diag(variances) %*% residual)
show("HC2", c(coef(fit)["arm1"], sqrt(vcovHC(fit, "HC2")["arm1", "arm1"]), sum(diag(product))^2 / sum(product * t(product))))

cat("Sites\n")
show("lmer", coef(summary(lmer(y ~ arm + x + (1 | site), d, control = exact)))["arm1", 1:3])
show("lme", coef(summary(lme(y ~ arm + x, d, ~ 1 | site, weights = varIdent(form = ~ 1 | arm))))["arm1", 1:2])
by_definition(d$y, model.matrix(~ arm + x, d), function(p) diag(p[d$arm]^2) + p[4]^2 * outer(d$site, d$site, "=="),
              rep(1, 4), list(effect = "arm1"))
opt <- read.csv("data/periodontal.csv")
show("periodontal", coef(summary(lmer(Birthweight ~ Group + Age + (1 | Clinic), opt, control = exact)))["GroupT", 1:3])

cat("Clusters\n")
d <- simulated("clusters")
fit <- lmer(y ~ arm + (1 | site), d, control = exact)
show("unmatched", coef(summary(fit))["arm1", 1:3])
show("control's mean and limits", as.data.frame(emmeans(fit, "arm", lmer.df = "satterthwaite"))[1, c(2, 5, 6)])
show("matched", coef(summary(lmer(y ~ arm + pair + (1 | site), d, control = exact)))["arm1", 1:3])
schools <- merge(as.data.frame(MathAchieve), MathAchSchool[c("School", "Sector")])
fit <- lmer(MathAch ~ Sector + SES + (1 | School), schools, control = exact)
show("schools, then the SDs", c(coef(summary(fit))[2, 1:3], as.data.frame(VarCorr(fit))$sdcor))

cat("Visits\n")
mmrm <- function(formula, rows, sds = ~ 1 | visit) {
  coef(summary(gls(formula, rows, corSymm(form = ~ t | id), varIdent(form = sds), control = glsControl(msTol = 1e-12))))
}
d <- long(simulated("few_completers"))
correlation <- function(p) matrix(c(1, p[1], p[2], p[1], 1, p[3], p[2], p[3], 1), 3)[d$t, d$t] * outer(d$id, d$id, "==")
x <- model.matrix(~ 0 + visit + visit:arm, d)
wanted <- list(last = "visit3:arm1", second = "visit2:arm1", control = "visit3")
show("few completers, one covariance", mmrm(y ~ 0 + visit + visit:arm, d)["visit3:arm1", 1:2])
by_definition(d$y, x, function(p) correlation(p) * tcrossprod(p[3 + d$t]), c(rep(0.5, 3), rep(1, 3)), wanted)
show("few completers, each arm's SDs", mmrm(y ~ 0 + visit + visit:arm, d, ~ 1 | visit * arm)["visit3:arm1", 1:2])
by_definition(d$y, x, function(p) correlation(p) * tcrossprod(p[3 * as.integer(d$arm) + d$t]), c(rep(0.5, 3), rep(1, 6)), wanted)

d <- simulated("late_interaction")
show("last visit's regression", coef(summary(lm(v3 ~ arm + x, d)))["arm1", 1:2])
show("its subgroups", t(coef(summary(lm(v3 ~ f + f:arm + x, d)))[c("f0:arm1", "f1:arm1"), 1:2]))

# An unstructured covariance for each arm. The residual SD is held at a small value, and those make up the rest.
by_arm <- function(formula, rows, treated) {
  rows$treated <- as.numeric(treated)
  rows$control <- 1 - rows$treated
  glmmTMB(update(formula, . ~ . + us(0 + visit:control | id) + us(0 + visit:treated | id)), rows, REML = TRUE,
          start = list(betadisp = log(0.05)), map = list(betadisp = factor(NA)))
}
# The SE at the estimated covariances, as gls gives it. That of glmmTMB's summary adds their uncertainty.
last_effect <- function(fit) {
  inner <- fit$obj$env
  place <- which(names(inner$last.par.best)[inner$random] == "beta")[names(fixef(fit)$cond) == "visit3:arm1"]
  precision <- inner$spHess(inner$last.par.best, random = TRUE)
  c(fixef(fit)$cond["visit3:arm1"], sqrt(Matrix::solve(precision, as.numeric(seq_len(nrow(precision)) == place))[place]))
}
d <- long(simulated("fading_baseline"))
show("fading baseline, one covariance", mmrm(y ~ 0 + visit + visit:x + visit:arm, d)["visit3:arm1", 1:2])
show("fading baseline", last_effect(by_arm(y ~ 0 + visit + visit:x + visit:arm, d, d$arm == 1)))

d <- long(simulated("clusters_by_visit"))
fit <- by_arm(y ~ 0 + visit + visit:arm + cs(0 + visit | site), d, d$arm == 1)
show("clusters by visit, then the last SD between", c(last_effect(fit), attr(VarCorr(fit)$cond$site, "stddev")[3]))

d <- long(opt, c("V3.PD.avg", "V5.PD.avg"))
show("periodontal", t(mmrm(y ~ 0 + visit + visit:(BL.PD.avg + Clinic + Group), d)[c("visit1:GroupT", "visit2:GroupT"), 1:2]))
