"""Seeded request lines in four families, each aimed at one part of IAM's rules."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from embedded import Json, as_list, managed_policies, table

HOME, OTHER = "111122223333", "444455556666"
USER = f"arn:aws:iam::{HOME}:user/alice"
ROLE = f"arn:aws:iam::{HOME}:role/app"
SESSION = f"arn:aws:sts::{HOME}:assumed-role/app/s"
FEDERATED = f"arn:aws:sts::{HOME}:federated-user/bob"
ROOT = f"arn:aws:iam::{HOME}:root"
SERVICE = "sns.amazonaws.com"
LINKED = f"arn:aws:iam::{HOME}:role/aws-service-role/{SERVICE}/AWSServiceRoleForX"
QUEUE = f"arn:aws:sqs:us-east-1:{HOME}:jobs"

# iamcheck derives these and the peer does not, so every request states them.
DERIVED = {
    "aws:CurrentTime": "2026-01-01T00:00:00Z",
    "aws:PrincipalAccount": HOME,
    "aws:PrincipalArn": USER,
    "aws:PrincipalIsAWSService": "false",
    "aws:PrincipalType": "User",
    "aws:RequestedRegion": "us-east-1",
    "aws:ResourceAccount": HOME,
    "aws:SecureTransport": "true",
    "aws:ViaAWSService": "false",
    "aws:username": "alice",
}
ORDERS = "Equals NotEquals LessThan LessThanEquals GreaterThan GreaterThanEquals"
STRINGS = "Equals NotEquals EqualsIgnoreCase NotEqualsIgnoreCase Like NotLike"
# An operator's stem and endings, a key of its type, policy values and request values.
CONDITIONS = [
    ("String", STRINGS, "aws:UserAgent", "a A a* ?b ${aws:username}", "a ab a* alice"),
    ("String", STRINGS, "aws:UserAgent", "a ${aws:PrincipalTag/none}", "a b"),
    ("String", STRINGS, "aws:CalledVia", "a b A a* ?b", "a b ab c"),
    ("Numeric", ORDERS, "aws:MultiFactorAuthAge", "1 10 2.5 -3", "1 2.50 9 10"),
    ("Date", ORDERS, "aws:TokenIssueTime", "2026-01-01T00:00:00Z 2025-06-01 1767225600",
     "2026-01-01T01:00:00+01:00 2025-01-01T00:00:00Z 2027-01-01T00:00:00Z"),
    ("", "Bool Null", "aws:MultiFactorAuthPresent", "true false", "true false"),
    ("", "IpAddress NotIpAddress", "aws:SourceIp", "10.0.0.0/8 10.1.2.3 2001:db8::/32",
     "10.1.2.3 192.0.2.1 2001:db8::1"),
    ("Arn", "Equals NotEquals Like NotLike", "aws:SourceArn",
     f"{QUEUE} arn:aws:sqs:*:*:j* arn:aws:sns:*:*:* arn:*:*:*:*:jo?s", f"{QUEUE} {QUEUE}:2"),
]  # fmt: skip


def document(*statements: Json, version: str = "2012-10-17") -> Json:
    return {"Version": version, "Statement": list(statements)}


def statement(effect: str = "Allow", **elements: Any) -> Json:
    defaults = {name: "*" for name in ("Action", "Resource") if f"Not{name}" not in elements}
    merged = {"Effect": effect, **defaults, **elements}
    return {name: value for name, value in merged.items() if value is not None}


def line(family: str, action: str, resource: str, context: Json, policies: Json) -> Json:
    return {
        "name": family,
        "principal": USER,
        "action": action,
        "resource": resource,
        "resource_account": HOME,
        "context": {**DERIVED, **context},
        "policies": policies,
    }


def allow_or_deny(random: Random, **elements: Any) -> list[Json]:
    if random.random() < 0.5:
        return [statement(**elements)]
    return [statement(), statement("Deny", **elements)]


def condition(random: Random) -> Json:
    stem, endings, key, wanted, given = random.choice(CONDITIONS)
    base = stem + random.choice(endings.split())
    is_set = key == "aws:CalledVia"
    prefix = random.choice(["ForAllValues:", "ForAnyValue:"] + [""] * (1 if is_set else 8))
    operator = prefix + base + random.choice(["", "", "" if base == "Null" else "IfExists"])
    test = {operator: {key: random.sample(wanted.split(), random.randint(1, 2))}}
    values = random.sample(given.split(), random.randint(1, 2))
    context = {key: values if is_set else values[0]} if random.random() < 0.75 else {}
    policy = document(*allow_or_deny(random, Condition=test))
    return line("condition", "sqs:SendMessage", QUEUE, context, {"identity": [policy]})


def pattern(random: Random) -> Json:
    literals = ["a", "A", "/", ":", ".", "[a]", "alice"]
    specials = ["*", "*", "?", "${aws:username}", "${aws:PrincipalTag/none, 'a'}", "${?}"]
    key = random.choices(literals, k=random.randint(1, 4))
    parts = [random.choice(specials) if random.random() < 0.4 else part for part in key]
    start = random.choice(["arn:aws:s3:::b/"] * 4 + ["arn:*:s3:*:*:b/", "arn:aws:s3:::*/"])
    element = random.choice(["Resource", "Resource", "NotResource"])
    statements = allow_or_deny(random, **{element: start + "".join(parts)})
    policy = document(*statements, version=random.choice(["2012-10-17"] * 9 + ["2008-10-17"]))
    resource = "arn:aws:s3:::b/" + "".join(key)
    return line("pattern", "s3:GetObject", resource, {}, {"identity": [policy]})


def layers(random: Random) -> Json:
    def own() -> Json:
        allow, other = statement(), statement(Action="ec2:*")
        return document(
            *random.choices([[allow], [other], [allow, statement("Deny")]], [12, 4, 1])[0]
        )

    caller = random.choice(
        [USER, USER, SESSION, SESSION, SESSION, FEDERATED, ROOT, LINKED, SERVICE]
    )
    owner = random.choice([HOME, HOME, OTHER])
    action, resource = random.choice(
        [
            ("sqs:SendMessage", f"arn:aws:sqs:us-east-1:{owner}:jobs"),
            ("s3:GetObject", "arn:aws:s3:::b/k"),
            ("kms:Decrypt", f"arn:aws:kms:us-east-1:{owner}:key/k"),
            ("sts:AssumeRole", f"arn:aws:iam::{owner}:role/target"),
        ]
    )
    policies: Json = {"resource": resource_policy(random, action, caller)}
    has_policies = caller not in (ROOT, SERVICE)
    for name, applies, chance, value in [
        ("identity", has_policies, 0.8, [own()]),
        ("boundary", has_policies, 0.3, [own()]),
        ("session", caller in (SESSION, FEDERATED), 0.4, [own()]),
        ("scp", caller != SERVICE, 0.3, [[own()], [own(), own()]]),
        ("rcp", True, 0.05, [[document(statement("Deny", Principal="*", Action=action))]]),
        ("endpoint", True, 0.1, [document({**own()["Statement"][0], "Principal": "*"})]),
    ]:
        if applies and random.random() < chance:
            policies[name] = value
    request = line("layers", action, resource, {}, policies)
    return {**request, "principal": caller, "resource_account": owner, "context": {}}


def resource_policy(random: Random, action: str, caller: str) -> Json:
    entries = ["*", HOME, ROOT, OTHER, ROLE, SESSION, FEDERATED if caller == FEDERATED else USER]

    def naming(effect: str, element: str) -> Json:
        listed = {"AWS": random.sample(entries, random.randint(1, 2))}
        principal = {"Service": SERVICE} if random.random() < 0.1 else listed
        resource = None if action == "sts:AssumeRole" else "*"
        return statement(effect, Action=action, Resource=resource, **{element: principal})

    element = random.choice(["Principal"] + ["NotPrincipal"] * (action != "sts:AssumeRole"))
    denies = [naming("Deny", element)] if random.random() < 0.15 else []
    return document(naming("Allow", "Principal"), *denies)


class Managed:
    """Requests that meet, or just miss, a statement of an AWS managed policy."""

    def __init__(self) -> None:
        self.policies = list(managed_policies().values())
        formats = {(row[0], row[1]): row[2].split(",")[0] for row in table("resource-types", 4)}
        self.sets = {key.lower() for _, key, kind in table("keys", 3) if kind.startswith("Array")}
        self.sets |= {"aws:tagkeys", "aws:calledvia"}
        self.actions: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for name, access, _, resources, _ in table("actions", 5):
            service = name.split(":")[0]
            types = re.findall(r"(?:^|;)([^;=*]+)", resources)
            if access:
                arns = [formats[service, kind] for kind in types if (service, kind) in formats]
                self.actions[service][name] = arns

    def __call__(self, random: Random) -> Json:
        while True:
            policy = random.choice(self.policies)
            aim = random.choice(as_list(policy["Statement"]))
            wanted = random.choice(as_list(aim.get("Action", "s3:*"))).lower()
            known = self.actions[wanted.split(":")[0]]
            names = [name for name in known if fnmatch.fnmatchcase(name.lower(), wanted)]
            if names:
                break
        action = random.choice(names if random.random() < 0.85 else list(known))
        resource = self.resource(random, known[action], as_list(aim.get("Resource", "*")))
        return line("managed", action, resource, self.context(random, aim), {"identity": [policy]})

    def resource(self, random: Random, formats: list[str], patterns: list[str]) -> str:
        if not formats:
            return "*"
        shape = re.sub(r"\$\{[^}]*\}", "*", random.choice(formats))
        fitting = [arn for arn in map(concrete, patterns) if fnmatch.fnmatchcase(arn, shape)]
        return random.choice(fitting) if fitting and random.random() < 0.8 else concrete(shape)

    def context(self, random: Random, aim: Json) -> Json:
        context = {}
        derived = {key.lower() for key in DERIVED}
        for operator, tests in aim.get("Condition", {}).items():
            for key, values in tests.items():
                if random.random() < 0.85 and key.lower() not in derived:
                    value = concrete(str(random.choice(as_list(values))))
                    value = value.lower() if operator.startswith("Bool") else value
                    value += "x" if "String" in operator and random.random() < 0.1 else ""
                    context[key] = [value] if key.lower() in self.sets else value
        return context


def concrete(pattern: str) -> str:
    """Text that `pattern` matches."""
    fields = re.sub(r"\$\{[^}]*\}", HOME, pattern).split(":", 5)
    if len(fields) == 6:
        for index, usual in [(1, "aws"), (3, "us-east-1"), (4, HOME)]:
            fields[index] = usual if fields[index] == "*" else fields[index]
    return re.sub(r"[*?]", "x", ":".join(fields))


def generate(count: int, seed: int) -> Iterator[Json]:
    random, managed = Random(seed), Managed()
    families: list[Callable[[Random], Json]] = [managed, managed, condition, pattern, layers]
    return (families[index % len(families)](random) for index in range(count))
