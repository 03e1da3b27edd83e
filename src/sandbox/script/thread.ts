import type { RestClient } from "./rest-client.ts";

const APP_LOGIN = "countersign[bot]";
const STATUS_MARKER = "<!-- countersign:status -->";

export interface Comment {
  id: number;
  body: string;
  user: { login: string };
}

/** How the App answered a comment. */
export interface Answer {
  thumbsUp: boolean;
  replies: string[];
}

/** The comments that anyone can see on an issue or a pull request. */
export class Thread {
  constructor(
    protected readonly rest: RestClient,
    readonly number: number,
  ) {}

  comments(): Promise<Comment[]> {
    return this.rest.list(`/issues/${this.number}/comments`);
  }

  async statusComments(): Promise<Comment[]> {
    return (await this.comments()).filter(({ user, body }) => user.login === APP_LOGIN && isStatus(body));
  }

  async replies(): Promise<Comment[]> {
    return (await this.comments()).filter(({ user, body }) => user.login === APP_LOGIN && !isStatus(body));
  }

  /** The App's newest draft of an objective. */
  async draft(): Promise<Comment & { lineToCopy: string }> {
    for (const reply of (await this.replies()).toReversed()) {
      const lineToCopy = /^\/accept .*$/m.exec(reply.body)?.[0];
      if (lineToCopy) return { ...reply, lineToCopy };
    }
    throw new Error(`Issue ${this.number} has no draft.`);
  }

  /** The App's reaction to a comment, and whatever it has replied since. */
  async answerTo({ id }: Comment): Promise<Answer> {
    const reactions = await this.rest.list<{ content: string; user: { login: string } }>(
      `/issues/comments/${id}/reactions`,
    );
    return {
      thumbsUp: reactions.some(({ content, user }) => content === "+1" && user.login === APP_LOGIN),
      replies: (await this.replies()).filter((reply) => reply.id > id).map((reply) => reply.body),
    };
  }
}

function isStatus(body: string): boolean {
  return body.startsWith(STATUS_MARKER);
}
