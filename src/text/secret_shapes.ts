const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?|AUTHTOKEN|WEBHOOK)S?(_|$)|PGPASSWORD|SSHPASS|PASSPHRASE|._PWD$|_AUTH(_CONFIG)?$|^(BW|OP)_SESSION|^BUNDLE_\w+__(COM|ORG|NET|IO)$/i;

/** Tokens that their issuers made recognisable, wherever the agent got them. */
const TOKEN =
  /\b(?:sk-(?:ant|proj)-[\w-]{20}|gh[pousr]_\w{30}|github_pat_\w{30}|xox[abprs]-[\w-]{20}|[sr]k_live_\w{20}|npm_[A-Za-z0-9]{36}|glpat-[\w-]{20})[\w-]{0,300}/;

/** A key's first lines, as a file or a string holds them. Its header alone is only a mention. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:\\r)?\\n|\s{0,9}\n\s{0,99})\S(?:(?!-----END)[^]){0,400}/;

/** No match is longer than 600 characters. */
export const SECRET_SHAPES = `${TOKEN.source}|${PRIVATE_KEY.source}`;

/** The password in a URL or a connection string. */
export function passwordIn(value: string): string | undefined {
  return /:\/\/[^/:@\s]*:([^/@\s]+)@|\b(?:password|pwd)=([^;&\s]+)/i.exec(value)?.slice(1).join("");
}

/** However short it is. */
export function holdsSecret(name: string, value: string): boolean {
  return (isNamedSecret(name, value) && !/^(true|false|[01]|)$/i.test(value)) ||
    passwordIn(value) !== undefined || /\bauthorization:/i.test(value) || TOKEN.test(value) ||
    PRIVATE_KEY.test(value);
}

export function isNamedSecret(name: string, value: string): boolean {
  const isSetting = /^GIT_CONFIG_KEY_|_(FILE|PATH|DIR)$|^(MAX_.*|.*_MAX_.*)_TOKENS$/.test(name) ||
    /^\/[\w.-]+\/[\w./-]*\.\w+$/.test(value);
  return SECRET_NAME.test(name) && !isSetting;
}
