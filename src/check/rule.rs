//! What a rule is: its documentation, and the function that checks it.

use super::RunsOn;
use crate::text::Severity;

#[derive(Debug)]
pub struct Rule {
    /// In output, configuration, comments and the docs' anchors.
    pub id: &'static str,
    pub group: Group,
    /// The level of its worst findings. Milder cases may be reported lower.
    pub severity: Severity,
    /// One line, in lower case.
    pub summary: &'static str,
    /// What it finds and why that matters, in Markdown.
    pub explanation: &'static str,
    /// The IAM Access Analyzer checks that it covers.
    pub aws_codes: &'static [&'static str],
    pub example: Example,
    pub check: RunsOn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Validity,
    Ineffective,
    Risk,
    Workloads,
    Coverage,
    /// Off unless the configuration gives it a level.
    Pedantic,
}

/// An input that the rule reports, and a corrected one that it does not. Tests run both.
#[derive(Clone, Copy, Debug)]
pub enum Example {
    /// The statements of `policy.json`.
    Statements { bad: &'static str, good: &'static str },
    /// The two texts of the file `name`, and other files that stand beside either.
    File {
        name: &'static str,
        bad: &'static str,
        good: &'static str,
        beside: &'static [(&'static str, &'static str)],
    },
    /// For a rule whose bad input is too long to show.
    None,
}

impl Group {
    pub const ALL: [Self; 6] = [
        Self::Validity,
        Self::Ineffective,
        Self::Risk,
        Self::Workloads,
        Self::Coverage,
        Self::Pedantic,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Validity => "validity",
            Self::Ineffective => "ineffective",
            Self::Risk => "risk",
            Self::Workloads => "workloads",
            Self::Coverage => "coverage",
            Self::Pedantic => "pedantic",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Validity => "Validity",
            Self::Ineffective => "Statements that cannot work",
            Self::Risk => "Risk",
            Self::Workloads => "Workloads and expectations",
            Self::Coverage => "What was not checked",
            Self::Pedantic => "Off unless the configuration gives them a level",
        }
    }
}

impl Rule {
    /// Its level where the configuration gives none. `None` is off.
    pub fn default_level(&self) -> Option<Severity> {
        (self.group != Group::Pedantic).then_some(self.severity)
    }
}

impl Example {
    /// The files of the bad or the good input. The one that differs comes first.
    pub fn files(&self, is_bad: bool) -> Vec<(&'static str, String)> {
        match *self {
            Self::Statements { bad, good } => {
                let statements = if is_bad { bad } else { good }.replace('\n', "\n  ");
                let head = r#"{"Version": "2012-10-17", "Statement": ["#;
                vec![("policy.json", format!("{head}\n  {statements}\n]}}\n"))]
            }
            Self::File { name, bad, good, beside } => {
                let files = [(name, if is_bad { bad } else { good })];
                files
                    .iter()
                    .chain(beside)
                    .map(|&(name, text)| (name, format!("{text}\n")))
                    .collect()
            }
            Self::None => Vec::new(),
        }
    }
}

/// The IAM Access Analyzer checks that no rule covers, and why.
pub static LEFT_OUT: &[(&str, &[&str])] = &[
    (
        "AWS does not publish what they need",
        &[
            "MISSING_ACTION_FOR_CONDITION_KEY",
            "WILDCARD_USAGE_TOO_PERMISSIVE",
            "VARIABLE_USAGE_TOO_PERMISSIVE",
            "IRRELEVANT_CONDITION_KEY_IN_POLICY",
            "USE_CONDITION_KEY_ONLY_WITH_SUPPORTED_SERVICES",
            "CONFIRM_AUDIENCE_CLAIM_TYPE",
        ],
    ),
    ("AWS's pages disagree on whether it is an error", &["SCP_SYNTAX_ERROR_ACTION_WILDCARD"]),
    (
        "They hold for nearly every `NotAction` with a tag condition",
        &[
            "DENY_NOTACTION_WITH_UNSUPPORTED_TAG_CONDITION_KEY_FOR_SERVICE",
            "ALLOW_NOTACTION_WITH_UNSUPPORTED_TAG_CONDITION_KEY_FOR_SERVICE",
        ],
    ),
    (
        "They are advice on policies that work as written",
        &[
            "STRING_LIKE_OPERATOR_WITH_ARN_CONDITION_KEYS",
            "SPECIFIC_GITHUB_REPO_AND_BRANCH_RECOMMENDED",
            "INVALID_CONDITION_DATA_TYPE",
            "INVALID_CONDITION_MULTIPLE_BOOLEAN",
            "EMPTY_OBJECT_CONDITION",
            "EMPTY_SID_VALUE",
            "EQUIVALENT_TO_NULL_FALSE",
            "EQUIVALENT_TO_NULL_TRUE",
            "REDUNDANT_KEY_DUE_TO_WILDCARD_IN_CONDITION",
            "REDUNDANT_STATEMENT_DUE_TO_WILDCARD_IN_CONDITION",
            "REDUNDANT_CONDITION_VALUE_NUM",
            "REDUNDANT_PRINCIPAL_IN_ROLE_TRUST_POLICY",
        ],
    ),
    (
        "They are not built",
        &[
            "DYNAMODB_ATTRIBUTES_WITHOUT_SELECT",
            "RCP_MISSING_RELATED_PRINCIPAL_CONDITION_KEY",
            "RCP_MISSING_RELATED_SERVICE_PRINCIPAL_CONDITION_KEY",
            "RCP_MISSING_SERVICE_CONDITION_KEY_NULL_CHECK",
        ],
    ),
];
