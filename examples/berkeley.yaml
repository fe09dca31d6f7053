# Graduate admissions at Berkeley in 1973 (Bickel, Hammel and O'Connell 1975), which R ships as UCBAdmissions.
# The audit needs one row per applicant, 4,526 in all, and not R's 24 counted cells. In R:
#   cells <- as.data.frame(UCBAdmissions)
#   write.csv(cells[rep(seq_len(nrow(cells)), cells$Freq), 1:3], "applicants.csv", row.names = FALSE)
# then:
#   governance run examples/berkeley.yaml --data applicants.csv
name: berkeley-admissions
task: binary
data:
  path: applicants.csv
  target: Admit
  positive: Admitted
# There is no model and no later outcome, so the recorded decision is its own score: 1 if admitted, else 0.
model:
  score: Admit
decision: {threshold: 0.5, adverse: low}
protected:
  Gender: {reference: Male}
fairness:
  stratify: Dept
dictionary:
  Admit: {label: Admission}
  Dept: {label: Department}
declarations:
  purpose: An example that audits decisions made by people, and in which the overall gap misleads.
  data_origin: Applicants to the six largest departments (Bickel, Hammel and O'Connell 1975).
