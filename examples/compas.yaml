# COMPAS risk scores in Broward County, Florida, as published by ProPublica in 2016.
# Download compas-scores-two-years.csv from https://github.com/propublica/compas-analysis, keep the columns
# named below (the others identify people), then:
#   governance run examples/compas.yaml --data compas.csv
name: compas-recidivism
task: binary
data:
  path: compas.csv
  target: two_year_recid
  positive: 1
  # The vendor does not publish its inputs. These are the recorded facts that it may have used.
  features: [priors_count, c_charge_degree, juv_fel_count, juv_misd_count, juv_other_count]
model:
  score: decile_score
# ProPublica counts "Medium" and "High", deciles 5 to 10, as a prediction of a new offence.
decision: {threshold: 5, adverse: high}
protected:
  race: {reference: Caucasian}
  sex: {}
  age: {bands: [25, 45]}
dictionary:
  two_year_recid: {label: Charged again within two years, values: {0: "no", 1: "yes"}}
  decile_score: {label: COMPAS decile, range: [1, 10]}
  race: {label: Race}
  sex: {label: Sex}
  age: {label: Age, unit: years}
  priors_count: {label: Prior charges}
  c_charge_degree: {label: Degree of the charge, values: {F: Felony, M: Misdemeanour}}
  juv_fel_count: {label: Juvenile felonies}
  juv_misd_count: {label: Juvenile misdemeanours}
  juv_other_count: {label: Other juvenile offences}
declarations:
  purpose: An example that audits a vendor's score without access to the model behind it.
  data_origin: Public records of 7,214 defendants who were scored in 2013 and 2014 (ProPublica 2016).
