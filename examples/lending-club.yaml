# Lending Club loans of 2018, as the data set lendingclub of the R package creditmodel has them. Export it as CSV, then:
#   governance run examples/lending-club.yaml --data loans.csv
#   governance monitor examples/lending-club.yaml --data loans.csv
# The audit trains on the first half of the year. Monitoring then follows all twelve months.
name: lending-club
task: binary
data:
  path: loans.csv
  target: loan_status
  positive: 1
  id: id
  time: issue_d
  features: [sub_grade, term, installment, annual_inc, dti, purpose, emp_length, mort_acc, all_util, bc_open_to_buy,
             acc_open_past_24mths, inq_last_12m, mo_sin_old_rev_tl_op, tot_hi_cred_lim]
model:
  train: xgboost
  params: {max_depth: 3}
decision: {threshold: 0.4, adverse: high}
# The data records no protected attribute. The state stands in, as it would in a review of redlining.
protected: [addr_state]
monitoring: {period: month, review_months: 12}
dictionary:
  loan_status: {label: Default}
  issue_d: {label: Month of issue}
  addr_state: {label: State}
  sub_grade: {label: Grade}
  term: {label: Term}
  installment: {label: Monthly payment, unit: USD}
  annual_inc: {label: Yearly income, unit: USD}
  dti: {label: Debt to income}
  purpose: {label: Purpose}
  emp_length: {label: Time in the job}
  mort_acc: {label: Mortgage accounts}
  all_util: {label: Share of credit used}
  bc_open_to_buy: {label: Unused card limit, unit: USD}
  acc_open_past_24mths: {label: Accounts opened in two years}
  inq_last_12m: {label: Credit inquiries in a year}
  mo_sin_old_rev_tl_op: {label: Age of oldest revolving account, unit: months}
  tot_hi_cred_lim: {label: Total credit limit, unit: USD}
declarations:
  purpose: An example that predicts which consumer loans default, and is monitored month by month.
  data_origin: Lending Club, through the R package creditmodel.
