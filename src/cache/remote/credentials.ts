import { AwsV4Signer } from "aws4fetch";

/** How requests prove who sends them. It all comes from the environment, so that no config holds a secret. */
export interface Credentials {
  /** Whether S3 could have accepted them. It takes no token and no password. */
  readonly suitS3: boolean;
  authorize(method: string, url: URL): Promise<RequestInit>;
}

export function credentialsFrom(env: NodeJS.ProcessEnv): Credentials {
  const region = asHeader(env.DART_BUILD_REMOTE_CACHE_S3_REGION);
  if (region) return { suitS3: true, authorize: s3Signer(region, env) };
  const token = asHeader(env.DART_BUILD_REMOTE_CACHE_TOKEN);
  const { DART_BUILD_REMOTE_CACHE_USER: user, DART_BUILD_REMOTE_CACHE_PASSWORD: password = "" } = env;
  const basic = user && `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  const authorization = token ? `Bearer ${token}` : basic;
  // `fetch` drops this header on a redirect that leaves the origin.
  return {
    suitS3: !authorization,
    authorize: async () => (authorization ? { headers: { authorization } } : {}),
  };
}

function s3Signer(region: string, env: NodeJS.ProcessEnv): Credentials["authorize"] {
  const keys = {
    accessKeyId: asHeader(env.AWS_ACCESS_KEY_ID),
    secretAccessKey: env.AWS_SECRET_ACCESS_KEY?.trim() ?? "",
    sessionToken: asHeader(env.AWS_SESSION_TOKEN),
  };
  const cache = new Map<string, ArrayBuffer>();
  return async (method, url) => {
    if (!keys.accessKeyId || !keys.secretAccessKey)
      throw new Error("S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    const signer = new AwsV4Signer({ ...keys, service: "s3", region, cache, method, url: url.href });
    // A signature is for one URL, and a redirect would take the session token along.
    return { headers: [...(await signer.sign()).headers], redirect: "manual" };
  };
}

/** Drops the characters that a header cannot hold. `fetch` would refuse them, and quote the secret in its error. */
function asHeader(value: string | undefined): string {
  return value?.replace(/[^!-~]/g, "") ?? "";
}
