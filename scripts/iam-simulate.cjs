// Answers request lines from standard input with iam-simulate, which is run only as a black box.
// Prints one JSON object a line. NODE_PATH must hold @cloud-copilot/iam-simulate.
"use strict";

const { readFileSync } = require("node:fs");
const PEER = "@cloud-copilot/iam-simulate";
const { anonymousPrincipal, runSimulation } = require(PEER);

/**
 * @typedef {object} Line
 * @property {string} principal
 * @property {string} action
 * @property {string} resource
 * @property {string} resource_account
 * @property {Record<string, string | string[] | null>} context
 * @property {{identity?: object[], boundary?: object[], session?: object[], endpoint?: object[],
 *   scp?: object[][], rcp?: object[][], resource?: object}} policies
 */

/** @type {Record<string, string>} */
const DECISIONS = {
  Allowed: "allow",
  ImplicitlyDenied: "implicit-deny",
  ExplicitlyDenied: "explicit-deny",
};

/** @param {object[]} documents */
const named = (documents) => documents.map((policy, index) => ({ name: `p${index}`, policy }));

/** @param {object[][]} lists */
const levels = (lists) =>
  lists.map((documents, index) => ({ orgIdentifier: `ou-${index}`, policies: named(documents) }));

/** @param {Line} line */
async function answer({ principal, action, resource, resource_account, context, policies }) {
  const stated = Object.entries(context).filter(([, value]) => value !== null);
  const simulation = {
    request: {
      principal: principal === "anonymous" ? anonymousPrincipal : principal,
      action,
      resource: { resource, accountId: resource_account },
      contextVariables: Object.fromEntries(stated),
    },
    identityPolicies: named(policies.identity ?? []),
    permissionBoundaryPolicies: policies.boundary && named(policies.boundary),
    sessionPolicy: policies.session?.[0],
    vpcEndpointPolicies: policies.endpoint && named(policies.endpoint),
    serviceControlPolicies: levels(policies.scp ?? []),
    resourceControlPolicies: levels(policies.rcp ?? []),
    resourcePolicy: policies.resource,
  };
  const response = await runSimulation(simulation, {});
  if (response.resultType === "error") {
    return { refused: response.errors.message };
  }
  return {
    decision: DECISIONS[response.overallResult],
    ignored: response.result?.ignoredContextKeys ?? [],
  };
}

async function main() {
  for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
    const result = await answer(JSON.parse(line)).catch((error) => ({ refused: String(error) }));
    console.log(JSON.stringify(result));
  }
}

main();
