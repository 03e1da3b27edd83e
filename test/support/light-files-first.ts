import { BaseSequencer, type TestSpecification } from "vitest/node";

const LIGHT = /\/test\/(client|git)\//;

/** These files start git all the time, which costs several times more once a worker has the App in its memory. */
export class LightFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLight = ({ moduleId }: TestSpecification): number => Number(LIGHT.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLight(b) - isLight(a));
  }
}
