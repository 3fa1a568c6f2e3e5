// Only ever imported late. The build gives it a bundle of its own, so that nothing else pays for loading it.
// Token counts and the errors for limits are in the unstable part.
export { client, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk/unstable";
