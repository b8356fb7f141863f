# The analyses, each with the trial file that the test gives to the pipeline.

from_trial <- function(package, item, citation, arm, control, ...) {
  trial <- list(data = "data/rows.csv", arm = list(column = arm, control = control), ...)

  function(type, column, ..., covariates = character(), factors = character(), prior_sd = NULL, with_posteriors = TRUE) {
    direction <- if (type %in% c("binary", "survival")) list(event_is = "bad") else list(more_is = "worse")
    normal <- if (type == "continuous") list(centre = 0, sd = prior_sd) else list(centre = 1, log_sd = 0.355)
    variants <- list(unadjusted = list(covariates = character(), factors = character()))
    if (type == "continuous") {
      variants$one_sd <- list(equal_variances = TRUE)
      variants$unadjusted_one_sd <- c(variants$unadjusted, variants$one_sd)
    }
    main <- c(list(type = type, column = column, ...), direction, list(
      covariates = I(covariates), factors = I(factors), missing_covariates = "drop",
      priors = list(flat = "flat", normal = normal), variants = variants
    ))
    list(package = package, item = item, citation = citation, trial = c(trial, list(outcomes = list(main = main))),
         with_posteriors = with_posteriors)
  }
}

indo <- from_trial("medicaldata", "indo_rct", "Elmunzer et al. N Engl J Med 2012;366:1414-22", "rx", "0_placebo")
strep <- from_trial("medicaldata", "strep_tb", "MRC Streptomycin in Tuberculosis Trials Committee. BMJ 1948;2:769-82",
                    "arm", "Control")
opt <- from_trial("medicaldata", "opt", "Michalowicz et al. N Engl J Med 2006;355:1885-94", "Group", "C")
polyps <- from_trial("medicaldata", "polyps", "Giardiello et al. N Engl J Med 1993;328:1313-6", "treatment", "placebo")
licorice <- from_trial("medicaldata", "licorice_gargle", "Ruetzler et al. Anesth Analg 2013;117:614-21", "treat", 0)
block <- from_trial("medicaldata", "supraclavicular", "Roberman et al. Reg Anesth Pain Med 2011;36:145-50", "group", 1)
anorexia <- from_trial("MASS", "anorexia", "Hand et al. A Handbook of Small Data Sets (1993), set 285", "Treat", "Cont")
cgd <- from_trial("survival", "cgd0", paste("International CGD Cooperative Study Group. N Engl J Med 1991;324:509-16;",
                                            "Fleming & Harrington (1991) app. D.2"), "treat", 0)
veteran <- from_trial("survival", "veteran", "Kalbfleisch & Prentice, The Statistical Analysis of Failure Time Data (1980)",
                      "trt", 1)
adam <- from_trial("cdiscpilotadam", "adtte", "CDISC SDTM/ADaM Pilot Project (CDISCPILOT01), PHUSE update",
                   "TRTP", "Placebo", where = list(PARAMCD = "TTDE"))
rats <- from_trial("HSAUR", "weightgain", "Hand et al. A Handbook of Small Data Sets (1994)", "type", "Low")

radiologic <- c("1_Death", "2_Considerable_deterioration", "3_Moderate_deterioration", "4_No_change",
                "5_Moderate_improvement", "6_Considerable_improvement")

analyses <- list(
  indo_pep = indo("binary", "outcome", event = "1_yes", covariates = c("risk", "age"), factors = "gender"),
  # One site has no events, so a flat prior on its coefficient leaves no proper posterior.
  indo_pep_site = indo("binary", "outcome", event = "1_yes", covariates = "risk", factors = "site", with_posteriors = FALSE),
  strep_radiologic = strep("ordinal", "radiologic_6m", levels = radiologic, factors = c("baseline_condition", "gender")),
  strep_improved = strep("binary", "improved", event = "True", factors = c("gender", "baseline_cavitation")),
  opt_birthweight = opt("continuous", "Birthweight", covariates = "Age", factors = "Clinic", prior_sd = 100),
  opt_pocket_depth = opt("continuous", "V5.PD.avg", covariates = "BL.PD.avg", factors = "Clinic", prior_sd = 0.25),
  opt_preterm = opt("binary", "Preg.ended...37.wk", event = "Yes", covariates = "Age", factors = "Clinic"),
  polyps_12m = polyps("count", "number12m", covariates = c("log_baseline", "age")),
  licorice_cough = licorice("ordinal", "extubation_cough", levels = 0:2, covariates = "preOp_age",
                            factors = c("preOp_gender", "preOp_smoking")),
  licorice_throat_pain = licorice("ordinal", "pacu30min_throatPain", levels = 0:6, covariates = "preOp_age",
                                  factors = "preOp_gender"),
  supraclavicular_onset = block("survival", "nerve_block_censor", time = "onset_sensory", event = 0, horizon = 30,
                                covariates = c("age", "bmi"), factors = "gender"),
  anorexia_weight = anorexia("continuous", "Postwt", covariates = "Prewt", prior_sd = 5),
  cgd_infections = cgd("count", "infections", exposure = "years", covariates = "age", factors = c("inherit", "hos.cat")),
  veteran_death = veteran("survival", "status", time = "time", event = 1, horizon = 365, covariates = c("karno", "age"),
                          factors = "celltype"),
  adam_ttde = adam("survival", "CNSR", time = "AVAL", event = 0, horizon = 180, covariates = "AGE", factors = "SEX"),
  weightgain_factorial = rats("continuous", "weightgain", factors = "source", prior_sd = 5)
)
