import { NeedLists } from '../markdown/need-lists';
import type { Mention } from '../readers/reader';
import type { ItemNeeds } from './item-needs';
import type { Item } from './items';

/** Where the tasks of a list name what they depend on. */
export class ItemMentions {
  private readonly lists: NeedLists;

  constructor(
    text: string,
    private readonly needs: ItemNeeds,
  ) {
    this.lists = new NeedLists(text);
  }

  /** Where any of `waiting` names any of `needed`. A job may be made of several tasks. */
  of(waiting: readonly Item[], needed: readonly Item[]): Mention | undefined {
    const [first] = waiting;
    // A parent would bring back the child that is taken out, and its other children are named beside it.
    const namedIn = (text: string) =>
      (first ? this.needs.namedBy(first, text) : []).filter(
        (it) => !it.children.some((child) => needed.includes(child)),
      );
    return this.lists.mention(
      waiting.flatMap((item) => this.listsOf(item)),
      { namedIn, spell: ({ label }) => label.replace(/^t/, 'T') },
      (item) => needed.includes(item),
    );
  }

  lineOfName(item: Item, name: string): number | undefined {
    return this.lists.lineOfName(this.listsOf(item), name);
  }

  private listsOf({ blocks }: Item) {
    return [...this.lists.inFields(blocks), ...this.lists.inSentences(blocks.slice(0, 1))];
  }
}
